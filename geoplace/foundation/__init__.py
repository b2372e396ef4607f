"""What everything else stands on: errors, limits, geometry, progress, folders. No Django."""
