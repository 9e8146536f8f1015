"""KMO and Bartlett's test, on the correlations that can support them."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from factorscope.analyses.preparation import prepare
from factorscope.analyses.sample import Sample
from factorscope.core.exploratory.factoring import nearly_singular
from factorscope.core.linalg import Array, to_correlation
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings
from factorscope.errors import listing

_ANSWERS_PER_ITEM = 10


def supporting_sample(sample: Sample) -> tuple[Sample | None, list[str]]:
    """Return the sample to compute both on, if there is one, and why it is not the whole.

    Both rest on the smallest eigenvalues. Those of a smoothed matrix are arbitrary, and an item
    with few answers drags them down for all the others.
    """
    reasons = []
    sparse = sample.items[_is_sparse(sample)]
    if len(sparse) and len(sample.items) - len(sparse) >= 3:
        assert isinstance(sample.source, Dataset)
        rest = replace(sample.source, responses=sample.source.responses.drop(columns=sparse))
        sample = prepare(rest, sample.cor, sample.missing)
        reasons = [f"KMO and Bartlett's test leave out items with few answers: {listing(sparse)}."]
    if sample.dependent:
        return None, ["KMO and Bartlett's test are withheld: the correlation matrix is singular."]
    if _is_smoothed(sample):
        reason = (
            "KMO and Bartlett's test are withheld: the correlation matrix is not positive "
            "definite, or only just, so they would describe the smoothing and not the items."
        )
        if sample.rows is not None and sample.cor == "polychoric":
            reason += " Pearson correlations may give them."
        return None, [reason]
    return sample, reasons


def _is_smoothed(sample: Sample) -> bool:
    if sample.rows is not None and sample.rows.is_complete and sample.cor != "polychoric":
        return False  # Products of complete columns are never indefinite.
    return bool(nearly_singular(sample.matrix[None])[0])


def _is_sparse(sample: Sample) -> Array:
    """Mark items with under half the answers of the best-answered one, where that does harm."""
    p = len(sample.items)
    if sample.rows is None or sample.rows.is_complete:
        return np.zeros(p, dtype=bool)
    answers = (~np.isnan(sample.rows.values)).sum(axis=0)
    harmful = _is_smoothed(sample) | (answers < _ANSWERS_PER_ITEM * p)
    return (2 * answers < answers.max()) & harmful


def sampling_adequacy(matrix: Array) -> tuple[float, Array]:
    """Return the Kaiser-Meyer-Olkin measure, overall and per item."""
    plain, partial = (
        (m**2).sum(axis=0) - 1 for m in (matrix, to_correlation(np.linalg.inv(matrix)))
    )
    total = np.maximum(plain + partial, 1e-300)
    return float(plain.sum() / total.sum()), plain / total


def bartlett_test(sample: Sample) -> dict[str, float]:
    """Test that all correlations are zero."""
    if sample.effective_n is None or isinstance(sample.source, Embeddings):
        return {}
    p = len(sample.items)
    chisq = -(sample.effective_n - 1 - (2 * p + 5) / 6) * np.linalg.slogdet(sample.matrix).logabsdet
    test = {"chisq": float(chisq), "df": p * (p - 1) // 2}
    return test if sample.cor == "polychoric" else test | {"p": float(chdtrc(test["df"], chisq))}
