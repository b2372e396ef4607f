"""How long work says where it is."""

from collections.abc import Callable

# Called with the stage's name and the share of that stage that is done. It may raise to cancel the work.
Progress = Callable[[str, float], None]


def silent(stage: str, share: float) -> None:
    """Progress that nobody watches."""
