"""Files in, frames and fixes out. There is one reader for each kind of file, and every interface uses it."""

PERSPECTIVE = "perspective"
EQUIRECTANGULAR = "equirectangular"
