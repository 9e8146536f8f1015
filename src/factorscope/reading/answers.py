"""Read each column of a table as answers, as far as it can be."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array
from factorscope.data.answer_scales import stem
from factorscope.data.items import Column
from factorscope.errors import DataError, listing
from factorscope.reading.cells import MOST_WORDS, Cells, plain, read_marked_numbers
from factorscope.reading.naming import named_columns
from factorscope.reading.no_answers import is_no_answer, is_not_applicable
from factorscope.reading.value_labels import labelled_columns
from factorscope.reading.word_scales import core, known_words, vocabularies
from factorscope.reading.worded import coded, worded_columns

if TYPE_CHECKING:
    from factorscope.reading.formats import RawTable

# "1 - Never", "Never (1)", and LimeSurvey's A1 and AO01.
_NUMBERED = re.compile(
    r"\(?(-?\d{1,2})\s*[-–=.:) ]\s*\(?[^\W\d]\D*"
    r"|\D*[(\[=]\s*(-?\d{1,2})[)\]]?|\D+ (-?\d{1,2})|ao?(\d{1,3})"
)


def interpret(
    table: "RawTable",
    scale: Sequence[str] | Mapping[str, Sequence[str]] | None,
    missing_codes: Iterable[float | str] | None,
) -> tuple[dict[str, Column], list[str]]:
    """Return every column's reading, in order, and notes on the file as a whole.

    What keeps a column from being an item is its `problem`; only a wrong `scale` raises an error.
    """
    codes = list(missing_codes or ())
    number_codes = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().tolist()
    text_codes = {plain(code) for code in codes if isinstance(code, str)}
    read: dict[str, Column] = {}
    texts: list[Cells] = []
    labelled: dict[tuple[tuple[float, str], ...], dict[str, Array]] = defaultdict(dict)
    for header, series in table.frame.items():
        name = str(header)
        read[name] = Column(name, None)
        if series.dtype.kind in "biuf":
            values = series.to_numpy(float, na_value=np.nan)
            labels = table.value_labels.get(name, {})
            if off := [*number_codes, *(c for c in labels if plain(labels[c]) in text_codes)]:
                values = np.where(np.isin(values, off), np.nan, values)
            read[name] = Column(name, values)
            if kept := sorted((float(c), text) for c, text in labels.items() if c not in off):
                labelled[tuple(kept)][name] = values
        elif cells := _cells(name, series):
            texts.append(cells)
    for pairs, columns in labelled.items():
        read |= {column.name: column for column in labelled_columns(columns, dict(pairs))}
    read_marked_numbers(texts)
    for cells in texts:
        cells.numbers[np.isin(cells.numbers, number_codes)] = np.nan
        cells.drop(text_codes)
    given = {} if scale is None else _on_given_scales(scale, texts, read)
    others = _text_columns([cells for cells in texts if cells.name not in given], number_codes)
    return read | given | {column.name: column for column in others}, []


def _cells(name: str, series: pd.Series) -> Cells | None:
    """Return a column's entries, unless they are dates, lists or free text."""
    if series.dtype.kind in "mM":
        return None
    try:
        cells = Cells(name, series)
    except (TypeError, NotImplementedError):  # Lists and records cannot be compared.
        return None
    return None if cells.is_free_text else cells


def _text_columns(texts: list[Cells], number_codes: list[float]) -> list[Column]:
    read, numeric, worded = [], [], []
    numbered: dict[str, list[Cells]] = defaultdict(list)
    for cells in texts:
        cells.drop({word for word in cells.words.values() if is_no_answer(word)})
        words = {word for word in cells.words.values() if not is_not_applicable(word)}
        n_numbers = np.count_nonzero(~np.isnan(cells.numbers))
        if len(words) > MOST_WORDS and not cells.is_mostly_numbers():
            continue
        if _are_numbered(words):
            numbered[stem(cells.name)].append(cells)
        elif not cells.words or cells.is_mostly_numbers() or n_numbers >= max(len(words), 2):
            numeric.append(cells)
        else:
            worded.append(cells)
    for group in numbered.values():
        read += _numbered_columns(group, number_codes)
    _place_end_words(numeric)
    read += [coded(cells, {}, {}) for cells in numeric]
    for cells in worded:  # Among words, nothing says what a number stands for.
        cells.numbers_to_words()
    read += worded_columns(worded)
    done = {column.name for column in read}
    return [*read, *(_unordered(cells) for cells in worded if cells.name not in done)]


def _unordered(cells: Cells) -> Column:
    problem = (
        f"The order of the answers in {cells.name} is not known. Give it, lowest first, as"
        f" scale=[...]. The answers are: {listing(sorted(cells.spellings().values()), MOST_WORDS)}."
    )
    return Column(cells.name, None, problem=problem)


def _code(word: str) -> float:
    return float(re.findall(r"(?:(?<![^\s(\[=])-)?\d+", word)[0])


def _are_numbered(words: set[str]) -> bool:
    """Tell codes from amounts: "1 time a day" and "1 time a week" cannot both be answer 1."""
    return all(map(_NUMBERED.fullmatch, words)) and 0 < len(words) == len(set(map(_code, words)))


def _numbered_columns(group: list[Cells], number_codes: list[float]) -> list[Column]:
    """Read answers that carry their code as codes with labels."""
    by_labels: list[tuple[dict[float, str], dict[str, Array]]] = []
    for cells in group:
        cells.drop({word for word in cells.words.values() if not _NUMBERED.fullmatch(word)})
        order, labels = {}, {}
        for word, text in cells.spellings().items():
            code = _code(word)
            order[word] = np.nan if code in number_codes else code
            if code not in number_codes and not re.fullmatch(r"ao?\d+", word):
                labels[code] = re.sub(r"^\(?-?\d+[-–=.:) (]*|[ (\[=]+-?\d+[)\]]?$", "", text)
        for shared, columns in by_labels:
            if all(plain(shared.get(code, text)) == plain(text) for code, text in labels.items()):
                shared.update(labels)
                columns[cells.name] = cells.values(order)
                break
        else:
            by_labels.append((labels, {cells.name: cells.values(order)}))
    notes = {cells.name: cells.notes for cells in group}
    return [
        replace(column, notes=(*notes[column.name], *column.notes))
        for labels, columns in by_labels
        for column in labelled_columns(columns, labels)
    ]


def _place_end_words(columns: list[Cells]) -> None:
    """Read scales with words only at their ends: Strongly disagree, 2, 3, 4, Strongly agree."""
    families = defaultdict(list)
    for cells in columns:
        if any(core(word) in known_words() for word in cells.words.values()):
            families[stem(cells.name)].append(cells)
    for group in families.values():
        counts: Counter[str] = sum((Counter(cells.word_counts()) for cells in group), Counter())
        ends = [word for word, count in counts.items() if count > 1 and core(word) in known_words()]
        numbers = np.concatenate([cells.numbers for cells in group])
        inner = np.unique(numbers[~np.isnan(numbers)])
        fitting = [v.places for v in vocabularies() if all(core(w) in v.places for w in ends)]
        if fitting and len(ends) == 2 and inner[0] in (1, 2) and (np.diff(inner) == 1).all():
            low, high = (ends[i] for i in np.argsort([fitting[0][core(word)] for word in ends]))
            first, last = inner[0] - 1, inner[-1] + 1
            for cells in group:
                cells.place({low: first, high: last})
                cells.notes.append(f"Read {low!r} as {first:g}, {high!r} as {last:g}.")


def _on_given_scales(
    scale: Sequence[str] | Mapping[str, Sequence[str]], texts: list[Cells], read: dict[str, Column]
) -> dict[str, Column]:
    """Code from 1 up the columns that use the user's words, in their cells or their labels."""
    candidates = [*texts, *(_as_words(column) for column in read.values() if column.words)]
    given: dict[str, Column] = {}
    for key, words in scale.items() if isinstance(scale, Mapping) else [("*", scale)]:
        order = {plain(str(word)): float(code) for code, word in enumerate(words, 1)}
        if isinstance(words, str) or len(order) < max(len(words), 2):
            raise DataError(f"scale needs a list of two or more different answers, not {words!r}.")
        names = named_columns("scale", key if key in read else key.replace("–", ":"), list(read))
        shares = {
            cells: _share_on_scale(cells, order)
            for cells in candidates
            if cells.name in names and cells.name not in given
        }
        users = [cells for cells, share in shares.items() if share > 0.5]
        if not users:
            raise DataError(f"scale: no column has the answers {listing(map(repr, words))}.")
        if any(shares[cells] == 1 for cells in users):  # A known scale may share some of the words.
            users = [cells for cells in users if shares[cells] == 1 or not _is_known(cells)]
        categories = {float(code): str(word).strip() for code, word in enumerate(words, 1)}
        for cells in users:
            cells.numbers_to_words()
            cells.drop({w for w in cells.words.values() if w not in order and is_no_answer(w)})
            cells.notes.append(f"Coded from 1 up: {', '.join(categories.values())}.")
            given[cells.name] = coded(cells, categories, order)
    return given


def _as_words(column: Column) -> Cells:
    words = dict(zip(column.categories, column.words, strict=True))
    answers = pd.Series(column.values).map(words)
    cells = Cells(column.name, answers.set_axis(answers.index + 1))
    cells.notes += column.notes
    return cells


def _share_on_scale(cells: Cells, order: Mapping[str, float]) -> float:
    """Return the share of a column's answers that are in `order`; 0 if it has no such word."""
    counts = cells.word_counts()
    if not counts.keys() & order:
        return 0
    for i in np.flatnonzero(~np.isnan(cells.numbers)).tolist():
        counts[plain(cells.texts[i])] = int(cells.counts[i])
    off = [w for w in counts if w not in order and not (is_no_answer(w) or is_not_applicable(w))]
    on_scale = sum(count for word, count in counts.items() if word in order)
    return on_scale / (on_scale + sum(counts[word] for word in off))


def _is_known(cells: Cells) -> bool:
    return all(core(word) in known_words() for word in cells.words.values())
