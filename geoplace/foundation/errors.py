from collections.abc import Iterator
from contextlib import contextmanager


class GeoPlaceError(Exception):
    """An expected failure. Its message names the cause and is shown to the user as it is.

    `field` is the input to correct, by its name in the API. Each interface has its own way to point at it.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class CatalogueChangedError(GeoPlaceError):
    """What an answer rests on was rebuilt or deleted while it was being found. Asking again mends that."""

    def __init__(self) -> None:
        super().__init__("The catalogue kept changing while this was being answered. Ask again.")


class OutdatedIndexError(GeoPlaceError):
    def __init__(self) -> None:
        super().__init__("The catalogue was indexed with another model. `geoplace serve` indexes it again.")


@contextmanager
def about(field: str) -> Iterator[None]:
    """Errors within the block are about this input, unless they name another."""
    try:
        yield
    except GeoPlaceError as error:
        error.field = error.field or field
        raise
