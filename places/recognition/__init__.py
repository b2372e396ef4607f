"""The mathematics of recognising a place. No Django."""
