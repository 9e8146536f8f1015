"""Read columns whose codes have labels: which codes are on the scale, and which are no answer."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array
from factorscope.data.codes import is_real_end
from factorscope.data.items import Column
from factorscope.reading.cells import MOST_WORDS, plain
from factorscope.reading.no_answers import is_about_applying, is_no_answer, is_not_applicable
from factorscope.reading.word_scales import core, is_above_lowest, known_words


def labelled_columns(columns: Mapping[str, Array], labels: Mapping[float, str]) -> list[Column]:
    """Read columns that share their value labels."""
    values = np.array(list(columns.values())).T
    seen = pd.unique(values.ravel("K"))
    codes = sorted({*seen[~np.isnan(seen)].tolist(), *labels})
    off_scale = _off_scale(values, codes, labels)
    categories = [code for code in codes if code not in off_scale]
    if not _is_short_scale(categories) or sum(code in labels for code in categories) < 2:
        categories = []
    elif any(code not in labels for code in categories) and _is_short_run(categories):
        categories = np.arange(categories[0], categories[-1] + 1).tolist()
    words = tuple(labels.get(code, f"{code:g}") for code in categories)
    read = []
    for name, column in columns.items():
        given = [code for code in off_scale if (column == code).any()]
        notes = tuple(f"Read {code:g} ({labels[code]}) as missing." for code in given)
        answers = np.where(np.isin(column, given), np.nan, column) if given else column
        read.append(Column(name, answers, tuple(categories), words, notes=notes))
    return read


def _is_short_scale(codes: list[float]) -> bool:
    return 2 <= len(codes) <= MOST_WORDS


def _is_short_run(codes: list[float]) -> bool:
    return all(code % 1 == 0 for code in codes) and codes[-1] - codes[0] < MOST_WORDS


def _off_scale(values: Array, codes: list[float], labels: Mapping[float, str]) -> list[float]:
    """Return the labelled codes that are no answer, by their label, their place or the data."""
    named = [c for c, text in labels.items() if is_no_answer(text) or is_not_applicable(text)]
    scale = [code for code in codes if code not in named]
    if not _is_short_scale(scale):
        return named
    unknown = {code for code, text in labels.items() if core(plain(text)) not in known_words()}
    detached = [code for code in _detached(scale) if code in unknown]
    scale = [code for code in scale if code not in detached]
    for code in named:
        if 2 * code == scale[0] + scale[-1] and scale[0] < code < scale[-1]:
            scale = sorted([*scale, code])  # "No opinion" as the midpoint.
        elif is_not_applicable(labels[code]) and code in (scale[0] - 1, scale[-1] + 1):
            longer = sorted([*scale, code])
            is_real = code < scale[0] and _is_end(values, longer, code)
            if is_real is None:
                is_real = is_above_lowest(core(plain(labels.get(scale[0], ""))))
            if is_real or is_about_applying(labels.values()):
                scale = longer
    # In another language only the data can tell, and only if the scale's other end passes.
    while len(scale) > 3 and {scale[0], scale[-1]} & unknown:
        low, high = (_is_end(values, scale, code) for code in (scale[0], scale[-1]))
        if high is False and low and scale[-1] in unknown:
            scale = scale[:-1]
        elif low is False and high and scale[0] in unknown:
            scale = scale[1:]
        else:
            break
    return [code for code in codes if code not in scale]


def _detached(codes: list[float]) -> list[float]:
    """Return codes such as -9, 8 and 99 that lie apart from a run such as 1 to 5."""
    runs = np.split(codes, np.flatnonzero(np.diff(codes) != 1) + 1)
    main = next((run for run in runs if len(run) > 1 and {0, 1} & set(run)), None)
    if main is None:
        return []
    apart = [code for code in codes if code not in main]
    return apart if all(code < 0 or set(f"{code:g}") & set("789") for code in apart) else []


def _is_end(values: Array, scale: list[float], code: float) -> bool | None:
    if values.shape[1] < 3:
        return None
    answers = np.where(np.isin(values, scale), values, np.nan)
    return is_real_end(answers, code, "low" if code == scale[0] else "high")
