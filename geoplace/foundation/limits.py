"""Bounds on input, set above what people really bring. docs/formats.md lists them for users."""

PHOTO_PIXELS = 250_000_000
PHOTO_DECODING_BYTES = 1_400_000_000
VIDEO_PIXELS = 8192 * 4320
VIDEO_SECONDS = 6 * 3600
VIDEO_FRAMES = VIDEO_SECONDS * 120
SMALLEST_SIDE_PX = 16
TEXT_BYTES = 100 * 2**20
TRACK_POINTS = 500_000
BOUNDARY_POINTS = 200_000
BOUNDARY_CROSSINGS = 2000  # mending them takes time and memory that grow faster than their number
ZIP_BYTES = 20 * 2**30
ZIP_FILES = 50_000
# Photos and videos hardly shrink in a ZIP and text about twentyfold; a bomb shrinks a thousandfold.
ZIP_RATIO = 200
