"""Tell the end of an answer scale from a code beside it, such as 0 for "no answer" before 1 to 5.

Each item is predicted from the others. People who give a real lowest answer are predicted lower
than those who give the next answer up; people who give a code look like everybody else.
"""

from typing import Literal

import numpy as np

from factorscope.core.linalg import Array

End = Literal["low", "high"]

# More of a table than this adds time and no certainty.
_MOST_ROWS, _MOST_ITEMS = 4000, 60
_GLANCE_ROWS, _GLANCE_ANSWERS = 200, 30

_Z_RELATED = 4.0  # Standard errors by which the next answer must stand out from the average.
_Z_CODE = 2.5  # Standard errors by which a code must fall short of the next answer.
_LEAST_GAP = 0.3  # In standard deviations of the prediction; smaller gaps may be response styles.
_FEWEST_PEOPLE = 4
_USUAL = 0.4  # A value is a usual answer when it has this many cells per cell of the others.


def is_real_end(values: Array, code: float, end: End) -> bool | None:
    """Say whether `code` is the lowest or highest answer of a block of (rows, items) answers.

    False means that it is given regardless of the related items, and None that the data cannot
    tell. Values beyond `code` count as missing.
    """
    answers, code = _with_end_low(values, code, end, _MOST_ROWS)
    is_code = answers == code
    is_other = answers > code
    if answers.shape[1] < 2 or not is_code.any() or not is_other.any():
        return None
    next_answer = answers[is_other].min()
    # Blank and abandoned questionnaires would make a code look like a consistent low score. The
    # choice rests on the other items alone, so it treats every answer to this item alike.
    codes_elsewhere = is_code.sum(axis=1, keepdims=True) - is_code
    is_used = codes_elsewhere <= _few(answers)
    answered = is_other.any(axis=1)
    if is_code[answered].sum() > _USUAL * is_other.sum():
        # Few rows would be left, and those mostly from careless people.
        is_used[:] = True
    is_code, is_other = is_code & is_used, is_other & is_used
    is_next = is_other & (answers == next_answer)
    if is_code.any(axis=1).sum() < _FEWEST_PEOPLE:
        return None

    scores = _standardized(np.maximum(answers, next_answer), ~np.isnan(answers))
    predicted = _standardized(_predictions(scores), is_other | is_code)
    n_code, n_next, n_other = is_code.sum(axis=0), is_next.sum(axis=0), is_other.sum(axis=0)
    weights = (n_other > n_next) * n_code * n_next / np.maximum(n_code + n_next, 1)
    if not weights.any():
        return None
    weights = weights / weights.sum()
    gap, gap_error = _difference(predicted, is_other, is_next, weights)
    shortfall, error = _difference(predicted, is_code, is_next, weights)
    if gap < max(_LEAST_GAP, _Z_RELATED * gap_error):
        return None
    # A real end has a shortfall below 0, and a code has one near the whole gap.
    if shortfall > max(gap / 2, _Z_CODE * error):
        return False
    if shortfall < min(gap / 4, gap - _Z_CODE * error):
        return True
    return None


def fills_only_blank_rows(values: Array, code: float) -> bool:
    """Say whether a lowest value fills whole rows and is all but absent from the others.

    A real answer that some people give throughout is given now and then by many more.
    """
    is_code = values == code
    is_blank = is_code.all(axis=1)
    if values.shape[1] < 5 or not is_blank.any():
        return False
    n_next = np.count_nonzero(values == code + 1)
    is_next_common = n_next >= max(100, values.size / 20)
    return bool(is_next_common and np.count_nonzero(is_code[~is_blank]) <= n_next / 100)


def is_plainly_real(values: Array, code: float, end: End) -> bool:
    """Clear most real ends from a few rows, in a small part of the time of `is_real_end`."""
    answers, code = _with_end_low(values, code, end, _GLANCE_ROWS)
    answers = answers[(answers == code).sum(axis=1) <= _few(answers) + 1]
    is_code, is_next = answers == code, answers == code + 1
    n_code, n_next = np.count_nonzero(is_code), np.count_nonzero(is_next)
    if min(n_code, n_next) < _GLANCE_ANSWERS:
        return False
    scores = _standardized(np.maximum(answers, code + 1), ~np.isnan(answers))
    products = scores.T @ scores
    np.fill_diagonal(products, 0)
    predicted = scores @ products
    return bool(np.vdot(predicted, is_code) / n_code < np.vdot(predicted, is_next) / n_next)


def _with_end_low(values: Array, code: float, end: End, n_rows: int) -> tuple[Array, float]:
    """Return evenly spaced rows, mirrored if need be so that `code` is their lowest value."""
    sign = 1.0 if end == "low" else -1.0
    step = max(1, -(-len(values) // n_rows))
    answers = sign * values[::step, :_MOST_ITEMS]
    answers[answers < sign * code] = np.nan
    return answers, sign * code


def _few(answers: Array) -> int:
    """Return how many other items may hold the code in a row that still counts."""
    return max(1, int(answers.shape[1]) // 5)


def _standardized(values: Array, is_used: Array) -> Array:
    """Return z scores by column, with 0 in the unused cells."""
    counts = np.maximum(is_used.sum(axis=0), 1)
    kept = np.where(is_used, values, 0.0)
    centred = (kept - kept.sum(axis=0) / counts) * is_used
    sds = np.sqrt(np.einsum("ij,ij->j", centred, centred) / counts)
    return centred / np.where(sds > 1e-9, sds, np.inf)


def _predictions(scores: Array) -> Array:
    """Sum each row's other items, weighted by their correlations with the item in other rows.

    The weights' signs handle reversed items and their sizes handle several factors. Leaving the
    row out keeps noise from predicting itself.
    """
    products = scores.T @ scores
    np.fill_diagonal(products, 0)
    squares = scores**2
    own_share = scores * (squares.sum(axis=1, keepdims=True) - squares)
    return scores @ products - own_share


def _difference(values: Array, first: Array, second: Array, weights: Array) -> tuple[float, float]:
    """Return the weighted mean over items of two groups' difference, and its standard error."""
    difference = 0.0
    coefficients, influence = np.zeros(values.shape), np.zeros(len(values))
    for sign, group in ((1, first), (-1, second)):
        counts = np.maximum(group.sum(axis=0), 1)
        means = (values * group).sum(axis=0) / counts
        shares = group * (sign * weights / counts)
        difference += sign * float(weights @ means)
        coefficients += shares
        influence += np.einsum("ij,ij->i", shares, values - means)
    # One person's answers are not independent, but the variance that allows for this is too
    # small in small groups. The values have unit variance.
    variance = max(np.vdot(influence, influence), np.vdot(coefficients, coefficients))
    return difference, float(np.sqrt(variance))
