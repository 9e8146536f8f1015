"""What a report is made of, before it takes any file format. All text is plain."""

from dataclasses import dataclass
from typing import Literal

from factorscope.export.tables import ApaTable


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 1
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: Literal["body", "note", "reference"] = "body"


@dataclass(frozen=True)
class NumberedFigure:
    number: str
    svg: str
    caption: str


@dataclass(frozen=True)
class NumberedTable:
    number: str  # "3", or "A1" in the appendix.
    table: ApaTable


Block = Heading | Paragraph | NumberedFigure | NumberedTable


@dataclass(frozen=True)
class Document:
    title: str
    blocks: list[Block]
