"""Phrases that several sections share: lists, ranges, fit, estimators and samples in words."""

from collections.abc import Iterable, Mapping
from math import isnan, nan

import pandas as pd

from factorscope.analyses.sample import CORRELATIONS, EFA_METHODS, Sample
from factorscope.data.embeddings import Embeddings
from factorscope.text import coefficient, fit_line

EXTRACTIONS = EFA_METHODS | {"minres": "minimum residuals", "pa": "principal axis factoring"}
MISSING = {
    "pairwise": "with pairwise deletion",
    "listwise": "on complete rows",
    "fiml": "by full-information maximum likelihood",
}


def series(names: Iterable[object], limit: int = 12) -> str:
    """Join as a sentence does: 'a and b', 'a, b, and c'. A long list ends in 'and 5 more'."""
    shown = [str(name) for name in names]
    if len(shown) > limit + 1:
        shown[limit:] = [f"{len(shown) - limit:,} more"]
    if len(shown) < 3:
        return " and ".join(shown)
    return f"{', '.join(shown[:-1])}, and {shown[-1]}"


def agreeing(count: int, one: str, several: str) -> str:
    return one if count == 1 else several


def spread(values: pd.Series) -> str:
    """Return 'ranged from .41 to .80', or 'was .41' if the ends print alike."""
    low, high = coefficient(values.min()), coefficient(values.max())
    return f"was {low}" if low == high else f"ranged from {low} to {high}"


def rmsea_interval(fit: Mapping[str, float]) -> str:
    """Return '[.071, .114]' for the RMSEA that `fit_line` gives; empty if there is none."""
    suffix = "_scaled" if "rmsea_scaled" in fit else ""
    return interval(fit.get(f"rmsea_lo{suffix}", nan), fit.get(f"rmsea_hi{suffix}", nan), 3)


def interval(low: float, high: float, digits: int = 2) -> str:
    if isnan(low) or isnan(high):
        return ""
    return f"[{coefficient(low, digits)}, {coefficient(high, digits)}]"


def fit_statistics(fit: Mapping[str, float]) -> str:
    """Return the statistics that have a value, with the RMSEA's interval after it."""
    parts = []
    for part in fit_line({key: value for key, value in fit.items() if not isnan(value)}).split(
        ", "
    ):
        parts.append(part)
        if "RMSEA" in part and (limits := rmsea_interval(fit)):
            parts.append(f"90% CI {limits}")
    return ", ".join(parts)


def fit_sentence(subject: str, fit: Mapping[str, float], status: str = "ok") -> str:
    if status != "ok":
        return f"{subject} did not give a sound fit ({status})."
    statistics = fit_statistics(fit)
    return f"{subject} gave {statistics}." if statistics else ""


def extracted(method: str, rotation: str, n_factors: int) -> str:
    """Name the estimator and the rotation, to follow "extracted by"."""
    if n_factors == 1 or rotation == "none":
        return f"{EXTRACTIONS[method]}, without rotation"
    return f"{EXTRACTIONS[method]}, with {rotation} rotation"


def sample_note(sample: Sample) -> str:
    """Say what was analysed, for a table's note."""
    if isinstance(sample.source, Embeddings):
        return f"The items' embeddings in {sample.n_obs:,} dimensions were analysed."
    size = f"N = {sample.n_obs:,}. " if sample.n_obs else ""
    if sample.rows is None:
        return f"{size}A correlation matrix was analysed."
    kind = f"{size}The items' {CORRELATIONS[sample.cor]} correlations were"
    if sample.rows.is_complete:
        return f"{kind} analysed."
    return f"{kind} estimated {MISSING[sample.missing]}."


def loading_sentences(loadings: pd.DataFrame, phi: pd.DataFrame) -> list[str]:
    """Describe each item's largest loading, and the strongest correlation of two factors."""
    largest = loadings.abs().max(axis=1)
    sentences = [f"The largest standardised loading of each item {spread(largest)} in size."]
    names = phi.index.tolist()
    pairs = [
        (a, names[j], float(phi.to_numpy()[i, j]))
        for i, a in enumerate(names)
        for j in range(i + 1, len(names))
    ]
    if pairs := [pair for pair in pairs if abs(pair[2]) > 1e-9]:
        a, b, r = max(pairs, key=lambda pair: abs(pair[2]))
        which = agreeing(len(pairs), "The correlation of", "The strongest correlation, that of")
        sentences.append(
            f"{which} {a} and {b}{agreeing(len(pairs), '', ',')} was r = {coefficient(r)}."
        )
    return sentences


def paragraph(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
