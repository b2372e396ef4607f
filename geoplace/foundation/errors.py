class GeoPlaceError(Exception):
    """An expected failure. Its message names the cause and is shown to the user as it is."""


class CatalogueChangedError(GeoPlaceError):
    """What an answer rests on was rebuilt or deleted while it was being found. Asking again mends that."""

    def __init__(self) -> None:
        super().__init__("The catalogue kept changing while this was being answered. Ask again.")


class OutdatedIndexError(GeoPlaceError):
    def __init__(self) -> None:
        super().__init__("The catalogue was indexed with another model. `geoplace serve` indexes it again.")
