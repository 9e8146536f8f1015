"""Split a column of text into its distinct entries: numbers, however written, and words."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array
from factorscope.data.codes import USUAL_CODES
from factorscope.reading.delimited import EMPTY

MOST_WORDS = 20
_SAMPLE = 100
_DIGITS = re.compile(r"[-+]?[.,]?\d[\d.,' ]*(e[-+]?\d+)?")
_NOTATIONS = {
    decimal: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{thousands}' ]\d{{3}})+)([{decimal}]\d*)?(e[-+]?\d+)?"
    )
    for decimal, thousands in (".,", ",.")
}


def plain(text: str) -> str:
    """Return an answer without the differences of case and spacing that mean nothing."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return " ".join(text.split()).rstrip(".")


_BLANK = {plain(text) for text in EMPTY}


class Cells:
    """A column's distinct entries, each a number, no answer, or a word still to be placed.

    Attributes
    ----------
    words
        The entries that are not yet numbers, by their position among the distinct entries.
    marked
        Numbers with a comma or a point, whose value depends on the file's decimal mark.
    """

    def __init__(self, name: str, column: pd.Series) -> None:
        self.name, self.lines = name, column.index
        self.entry_of_row, distinct = pd.factorize(column)
        self.texts = [str(entry).strip() for entry in distinct.tolist()]
        self.counts = np.bincount(self.entry_of_row + 1, minlength=len(distinct) + 1)[1:]
        self.numbers = np.full(len(distinct), np.nan)
        self.words: dict[int, str] = {}
        self.marked: dict[int, str] = {}
        self.notes: list[str] = []
        self.problem: str | None = None
        sample = self.texts[:_SAMPLE]
        n_words = sum(_digits(text) is None for text in sample)
        self.is_free_text = n_words > max(3 * MOST_WORDS, len(sample) / 2)
        for i, text in enumerate([] if self.is_free_text else self.texts):
            if (digits := _digits(text)) is None:
                if (word := plain(text)) not in _BLANK:
                    self.words[i] = word
            elif digits.lstrip("+-").isdecimal():
                self.numbers[i] = float(digits)
            else:
                self.marked[i] = digits

    def word_counts(self) -> dict[str, int]:
        """Return how many people gave each word that is still to be placed."""
        counts: dict[str, int] = {}
        for i, word in self.words.items():
            counts[word] = counts.get(word, 0) + int(self.counts[i])
        return counts

    def spellings(self) -> dict[str, str]:
        """Return each word as most people's cells have it."""
        return {self.words[i]: self.texts[i] for i in sorted(self.words, key=self.counts.item)}

    def is_mostly_numbers(self) -> bool:
        """Say whether more cells hold numbers than words."""
        return sum(self.word_counts().values()) < int(self.counts[~np.isnan(self.numbers)].sum())

    def place(self, order: Mapping[str, float]) -> None:
        """Give these words their numbers."""
        for i, word in list(self.words.items()):
            if word in order:
                self.numbers[i] = order[word]
                del self.words[i]

    def read_as(self, word: str, meant: str) -> None:
        """Read a word as another, given as it is spelled, and say so."""
        self.notes.append(f"Read {self.spellings()[word]!r} in {self.name} as {meant!r}.")
        for i in [i for i, own in self.words.items() if own == word]:
            self.words[i], self.texts[i] = plain(meant), meant

    def numbers_to_words(self) -> None:
        """Treat the numbers as answers that have yet to be placed. Among words, -99 is none."""
        codes = []
        for i in np.flatnonzero(~np.isnan(self.numbers)).tolist():
            is_code = abs(self.numbers[i]) > 9 and self.numbers[i] in USUAL_CODES
            self.words[i], self.numbers[i] = plain(self.texts[i]), np.nan
            if is_code:
                codes.append(self.words[i])
        self.drop(codes)

    def drop(self, words: Collection[str]) -> None:
        """Read these words as no answer, and say so."""
        self.notes += [f"Read {t!r} as missing." for w, t in self.spellings().items() if w in words]
        self.place(dict.fromkeys(words, np.nan))

    def values(self, order: Mapping[str, float] | None = None) -> Array:
        """Return a number per row, as it would be if the words had this order."""
        numbers = np.append(self.numbers, np.nan)
        for i, word in self.words.items():
            numbers[i] = (order or {}).get(word, np.nan)
        return numbers[self.entry_of_row]

    def where(self, entry: int) -> str:
        """Name the first cell that holds an entry."""
        line = self.lines[int((self.entry_of_row == entry).argmax())]
        return f"Line {line}: {self.name} holds {self.texts[entry]!r}"


def _digits(text: str) -> str | None:
    """Return a number's text without a spreadsheet's apostrophe; None if it is no number."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(str.maketrans("−–’", "--'"))
    text = text.lstrip("'").lower()
    if _DIGITS.fullmatch(text) and any(n.fullmatch(text) for n in _NOTATIONS.values()):
        return text
    return None


def read_marked_numbers(columns: Iterable[Cells]) -> None:
    """Read numbers such as 1,070 by the decimal mark of their column, or else of the file."""
    marks = {cells: _decimal_marks(cells) for cells in columns if cells.marked}
    # A list of ticked boxes, such as 1,3, looks like a decimal but has few distinct entries.
    shown = {
        own[0]
        for cells, own in marks.items()
        if len(own) == 1 and len(cells.marked) > len(cells.words) and not _may_be_list(cells)
    }
    for cells, own in marks.items():
        fitting = list(shown) if len(own) == 2 and len(shown) == 1 else own
        for i, digits in cells.marked.items():
            # Where a column mixes notations, each cell has to speak for itself.
            readings = {_number(digits, mark) for mark in fitting or _marks_of(digits)}
            if len(readings) > 1 and "," not in digits:
                readings = {_number(digits, ".")}
            if len(readings) == 1:
                cells.numbers[i] = readings.pop()
                continue
            cells.numbers[i] = max(readings)
            cells.problem = cells.problem or (
                f"{cells.where(i)}, which may mean {max(readings):g} or {min(readings):g}. Save"
                " the file without thousands marks and with decimal points."
            )


def _marks_of(digits: str) -> list[str]:
    return [mark for mark, notation in _NOTATIONS.items() if notation.fullmatch(digits)]


def _decimal_marks(cells: Cells) -> list[str]:
    """Return the decimal marks under which all of a column's numbers can be read."""
    marks = [m for m, n in _NOTATIONS.items() if all(map(n.fullmatch, cells.marked.values()))]
    whole = np.abs(cells.numbers[~np.isnan(cells.numbers)])
    if len(marks) == 2 and len(whole) >= 5 and 100 <= np.median(whole) <= whole.max() < 1000:
        # Among 910 and 955, with no decimals anywhere, 1,070 is a thousand and seventy.
        sizes = {m: np.median([abs(_number(d, m)) for d in cells.marked.values()]) for m in marks}
        if min(sizes.values()) < 10:
            return [max(marks, key=lambda mark: sizes[mark])]
    return marks


def _may_be_list(cells: Cells) -> bool:
    pairs = [re.fullmatch(r"([1-9]\d?),([1-9]\d?)", digits) for digits in cells.marked.values()]
    return all(pair and int(pair[1]) < int(pair[2]) for pair in pairs)


def _number(digits: str, decimal: str) -> float:
    thousands = "," if decimal == "." else "."
    return float(re.sub(f"[{thousands}' ]", "", digits).replace(",", "."))
