"""Routes: their catalogue, their index, and locating a video on them."""
