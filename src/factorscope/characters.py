"""Characters that a file cannot hold."""

import re

# Controls other than tabs and line ends, halves of surrogate pairs, and two non-characters.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Blank the characters that XML, LaTeX or UTF-8 cannot hold."""
    return _UNPRINTABLE.sub(" ", text)
