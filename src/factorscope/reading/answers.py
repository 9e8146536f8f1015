"""Turn columns of text into numbers, with answer words in the order of their scale."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from factorscope.errors import DataError, listing
from factorscope.reading.delimited import EMPTY
from factorscope.reading.selection import stem

_MIDDLE = "neutral|neither|undecided|uncertain"
_DEGREES = (
    "completely {0}|totally {0}|extremely {0}",
    "strongly {0}|{0} strongly|very {0}",
    "{0}|mostly {0}",
    "moderately {0}",
    "somewhat {0}|fairly {0}",
    "slightly {0}|{0} a little|{0} slightly|mildly {0}",
)


def _bipolar(low: str, high: str) -> str:
    middle = f"{_MIDDLE}|neither {low} nor {high}|neither {high} nor {low}|neither {high} or {low}"
    return "<".join(
        [*(d.format(low) for d in _DEGREES), middle, *(d.format(high) for d in reversed(_DEGREES))]
    )


# Lowest answer first; | joins words that have no certain order among themselves.
_SCALES = [
    "no|false<yes|true",
    (
        "never|none of the time|at no time<almost never|hardly ever<very rarely<rarely|seldom|a"
        " little of the time<sometimes|occasionally|some of the time<about half the time<fairly"
        " often<often|frequently<very often|very frequently|usually|most of the time<almost"
        " always|nearly always<always|all of the time"
    ),
    (
        "none|absent<minimal|very mild|slight<mild<moderate<moderately severe<severe<very"
        " severe<extreme"
    ),
    (
        "not at all<very little|very slightly or not at all<a little|a little"
        " bit|slightly<somewhat<moderately<quite a bit|very|a lot<very much|a great"
        " deal<extremely|completely"
    ),
    "not at all<several days<more than half the days<nearly every day",
    "very poor|terrible<poor<fair|average<good<very good<excellent",
    "very low<low<medium|moderate<high<very high",
    *(_bipolar(f"dis{word}", word) for word in ("agree", "satisfied")),
    *(
        _bipolar(f"un{word}", word)
        for word in ("likely", "important", "true", "characteristic", "comfortable")
    ),
    _bipolar("inaccurate", "accurate"),
    _bipolar("false", "true"),
]
_PLACES = [
    {word: i for i, step in enumerate(scale.split("<")) for word in step.split("|")}
    for scale in _SCALES
]
_NO_ANSWER = re.compile(
    r"prefer not to \w+|(i )?(don't|do not) know|not applicable|does not apply|no"
    r" answer|refused|missing|skipped"
)
# "1 - Never", "Never (1)", and LimeSurvey's A1 and AO01.
_NUMBERED = re.compile(r"(-?\d{1,2})\s*[-–=.:)]?\s*\(?[^\W\d]\D*|\D+\((-?\d{1,2})\)|ao?0*(\d)")
_MOST_WORDS = 20


def is_no_answer(text: str) -> bool:
    """Say whether a label, such as "Prefer not to say", stands for a missing answer."""
    return bool(_NO_ANSWER.fullmatch(_plain(text)))


class TextColumn:
    """A column's distinct entries, each a number, no answer, or a word still to be placed."""

    def __init__(self, column: pd.Series) -> None:
        self.column = column
        self.codes, distinct = pd.factorize(column)
        self.counts = np.bincount(self.codes[self.codes >= 0], minlength=len(distinct))
        text = pd.Series(distinct).astype(str).str.normalize("NFKC").str.strip()
        digits = text.str.lstrip("'").str.replace("−", "-").str.replace(",", ".")
        self.numbers = np.array(pd.to_numeric(digits, errors="coerce"), dtype=float)
        self.unread = np.isnan(self.numbers) & ~text.isin(EMPTY).to_numpy()
        self.words: dict[int, str] = {}
        if self.unread.sum() <= _MOST_WORDS:
            self.words = {i: _plain(text[i]) for i in np.flatnonzero(self.unread).tolist()}

    def place(self, order: dict[str, float]) -> None:
        """Give these words their numbers."""
        for i, word in list(self.words.items()):
            if word in order:
                self.numbers[i], self.unread[i] = order[word], False
                del self.words[i]

    @property
    def mostly_read(self) -> bool:
        return bool(self.counts[self.unread].sum() < self.counts[np.isfinite(self.numbers)].sum())

    def values(self) -> pd.Series:
        """Return the numbers, or name the first cell that has none."""
        if self.unread.any():
            line = self.column.index[(self.codes == self.unread.argmax()).argmax()]
            raise DataError(
                f"Line {line}: {self.column.name} holds {self.column[line]!r}, which is not a"
                " number or a known answer. Correct the cell, give the answers' order with scale=,"
                " or leave the column out with items=."
            )
        return pd.Series(np.append(self.numbers, np.nan)[self.codes], self.column.index)


def as_numbers(
    table: pd.DataFrame, scale: Sequence[str] | None, required: bool, n_numeric: int
) -> tuple[dict[str, pd.Series], list[str]]:
    """Convert the text columns that hold answers. Returns them, and notes on what was decided."""
    columns = {name: TextColumn(table[name]) for name in table.columns}
    notes = []
    given: dict[str, float] = {_plain(word): i for i, word in enumerate(scale or (), 1)}
    for column in columns.values():
        column.place(given)
    if blank := {w for c in columns.values() for w in c.words.values() if is_no_answer(w)}:
        notes.append(f"Read as missing: {listing(sorted(blank))}.")
    for column in columns.values():
        column.place(dict.fromkeys(blank, np.nan))
        numbered = {word: _NUMBERED.fullmatch(word) for word in column.words.values()}
        if len(numbered) > 1 and all(numbered.values()):
            column.place(
                {word: int(next(filter(None, m.groups()))) for word, m in numbered.items() if m}
            )
    for (known, _), names in _by_scale(columns).items():
        words = sorted(
            {w for n in names for w in columns[n].words.values() if w in _PLACES[known]},
            key=lambda w: (_PLACES[known][w], w),
        )
        if len({_PLACES[known][word] for word in words}) < len(words):
            raise _ask_for_order(names, words)
        first = int(known > 0)  # No and yes are 0 and 1.
        for name in names:
            columns[name].place({word: i for i, word in enumerate(words, first)})
        notes.append(f"Coded from {first} up: {', '.join(words)}.")
    unknown = [
        name for name, column in columns.items() if len(column.words) > 1 and not column.mostly_read
    ]
    for name in unknown:
        own = set(columns[name].words.values())
        alike = [other for other in unknown if len(own & set(columns[other].words.values())) > 1]
        if required or (
            len(alike) >= 2
            and (len(alike) > n_numeric or (len(alike) > 2 and len(set(map(stem, alike))) == 1))
        ):
            raise _ask_for_order(
                alike, sorted({w for other in alike for w in columns[other].words.values()})
            )
    # A rating that could not be read must not slip out of its questionnaire unnoticed.
    read = Counter(stem(name) for name, column in columns.items() if column.mostly_read)
    converted = {
        name: column.values()
        for name, column in columns.items()
        if required or column.mostly_read or (read[stem(name)] >= 3 and len(column.words) > 1)
    }
    return converted, list(dict.fromkeys(notes))


def _by_scale(columns: dict[str, TextColumn]) -> dict[tuple[int, str], list[str]]:
    """Group columns by the known scale that holds most of their answers, and by questionnaire."""
    shares = {
        name: (
            np.array(
                [sum(c.counts[i] for i, w in c.words.items() if w in places) for places in _PLACES]
            )
            / c.counts.sum()
        )
        for name, c in columns.items()
        if c.words
    }
    overall = sum(shares.values())  # Settles a column whose few words fit several scales.
    groups = defaultdict(list)
    stems = [stem(name) for name in shares]
    for name, share in shares.items():
        if share.max() > 0.5:
            family = stem(name) if stems.count(stem(name)) >= 3 else ""
            groups[int(np.lexsort((-overall, -share))[0]), family].append(name)
    return groups


def _ask_for_order(names: list[str], words: list[str]) -> DataError:
    return DataError(
        f"The order of the answers in {listing(names, 3)} is not known. Give it, lowest first, as "
        f"scale=[...]. The answers are: {listing(words, _MOST_WORDS)}."
    )


def _plain(text: str) -> str:
    return " ".join(
        unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split()
    ).rstrip(".")
