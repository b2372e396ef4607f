class GeoPlaceError(Exception):
    """An expected failure. Its message names the cause and is shown to the user as it is."""
