"""The mathematics of locating a video. No Django."""
