"""Decide which columns of a survey table are items."""

import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from factorscope.core.correlation.contingency import MAX_CATEGORIES
from factorscope.data.codes import USUAL_CODES
from factorscope.errors import DataError, suggestion

_IDENTIFIER = re.compile(r"(\w+ )*id|id \w+|subject|participant|respondent|case|row|index|pid")
_BACKGROUND = re.compile(
    r"(age|gender|sex|education|educ|edu|race|ethnicity|income|country|site|school|class|cohort"
    r"|group|condition|cluster|stratum|wave|year|grade|weight|duration|ageyr|agemo)"
    r"( (years?|group|level|code|in years|in seconds))?"
)
# Qualtrics, Google Forms, REDCap and LimeSurvey, without spaces or punctuation.
_METADATA = re.compile(
    r"(start|end|recorded|submit)date|status|ipaddr(ess)?|progress|durationinseconds|finished"
    r"|recipient\w+|externalreference|locationl\w+itude|distributionchannel|userlanguage|consent"
    r"|qrecaptchascore|(survey)?timestamp|emailaddress|username|(total)?score|redcap\w+|complete\d*"
    r"|eventname|repeatinst\w+|lastpage|startlanguage|seed|token|datestamp|refurl"
    r"|date(submitted|started|lastaction)|(interview|total)time|grouptime\d*"
)
_TIMING = re.compile(
    r"_(First Click|Last Click|Page Submit|Click Count|complete|timestamp|TEXT)$|_DO_"
)


def named_columns(argument: str, wanted: Iterable[str] | str, columns: list[str]) -> list[str]:
    """Expand names, patterns such as "Q1_*" and ranges such as "A1:O5" into column names."""
    chosen: list[str] = []
    for entry in map(str, [wanted] if isinstance(wanted, str) else wanted):
        first, _, last = (part.strip() for part in entry.partition(":"))
        if entry in columns:
            found = [entry]
        elif first in columns and last in columns:
            found = columns[columns.index(first) : columns.index(last) + 1]
        else:
            found = [name for name in columns if fnmatchcase(name, entry)]
        if not found:
            unknown = last if first in columns else first
            raise DataError(
                f"{argument}: no column matches {entry!r}.{suggestion(unknown, columns)}"
            )
        chosen += found
    return list(dict.fromkeys(chosen))


def stem(name: str) -> str:
    """Return what the items of one questionnaire share: Q1 for Q1_3, A for A2."""
    return re.sub(r"[\W_]*\d+[a-zA-Z]?$|\s*\[.*\]$", "", name)


def is_identifier(name: str) -> bool:
    """Say whether a column's name marks it as an id."""
    return bool(_IDENTIFIER.fullmatch(_words(name)))


def is_metadata(name: str) -> bool:
    """Say whether a column is one that a survey platform adds."""
    return bool(_METADATA.fullmatch(re.sub(r"[\W_]", "", name).lower()) or _TIMING.search(name))


def reason_by_name(name: str) -> str | None:
    """Say why a column of this name is not an item, if its name alone tells."""
    if is_identifier(name):
        return "identifiers"
    if is_metadata(name):
        return "survey metadata"
    return "background variables" if _BACKGROUND.fullmatch(_words(name)) else None


def answer_range(column: pd.Series) -> tuple[float, float] | None:
    """Return the lowest and highest answer of a rating item; None for any other column."""
    if column.iloc[:200].nunique() > MAX_CATEGORIES + 4:
        return None
    values = np.sort(column.dropna().unique())
    usual = np.isin(values, USUAL_CODES) & (np.abs(values) >= 9) & (8 not in values)
    values = values[~usual | (np.abs(values) == 9) & usual.all()]
    if not 0 < len(values) <= MAX_CATEGORIES or (values % 1).any():
        return None
    return (values[0], values[-1]) if values[-1] - values[0] < MAX_CATEGORIES else None


def common_scale(ranges: Iterable[tuple[float, float] | None]) -> tuple[float, float] | None:
    """Return the usual lowest and highest answer, if most columns are ratings."""
    every = list(ranges)
    ratings = [limits for limits in every if limits]
    if 2 * len(ratings) <= len(every):
        return None
    lows, highs = (Counter(ends) for ends in zip(*ratings, strict=True))
    return max(lows, key=lambda v: (lows[v], -v)), max(highs, key=lambda v: (highs[v], v))


def set_aside_reasons(table: pd.DataFrame) -> dict[str, str]:
    """Return, for each column that is not an item, why not."""
    reasons = {name: why for name in table.columns if (why := _by_itself(name, table[name]))}
    ranges = {name: answer_range(table[name]) for name in table.columns if name not in reasons}
    scale = common_scale(ranges.values())
    family = Counter(map(stem, ranges))
    for name, limits in ranges.items():
        # A numbered set is a questionnaire, even on a scale of its own.
        if family[stem(name)] >= 3 or not _off_scale(limits, scale):
            continue
        reasons[name] = "off the common response scale"
    return reasons


def _off_scale(limits: tuple[float, float] | None, scale: tuple[float, float] | None) -> bool:
    two_values = limits is not None and limits[1] - limits[0] <= 1
    if scale is None:
        return two_values
    if limits is None:
        return True
    beyond = limits[0] < scale[0] - 1 or limits[1] > scale[1] + 1
    return beyond or (two_values and scale[1] - scale[0] >= 3)


def _by_itself(name: str, column: pd.Series) -> str | None:
    if why := reason_by_name(name):
        return why
    if not column.count():
        return "empty"
    if column.dtype.kind not in "biuf":
        return "text or dates"
    running = len(column) > MAX_CATEGORIES and column.is_monotonic_increasing and column.is_unique
    return "identifiers" if running and not (column % 1).any() else None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))
