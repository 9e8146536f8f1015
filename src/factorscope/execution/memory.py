"""Refuse work that cannot fit in memory before it starts."""

from factorscope.errors import DataError

_ALWAYS_FINE = 2**28


def require_memory(floats: float, advice: str) -> None:
    """Check that this many floats fit in the memory that is free now."""
    if (needed := 8 * floats) < _ALWAYS_FINE:
        return
    from psutil import virtual_memory

    if needed > (free := virtual_memory().available):
        raise DataError(
            f"This needs about {needed / 2**30:,.1f} GB of memory, and {free / 2**30:,.1f} GB is"
            f" free. {advice}."
        )
