"""How a methods paragraph and a table's note describe a confirmatory estimator."""

from factorscope.analyses.cfa import Cfa
from factorscope.data.dataset import Dataset
from factorscope.errors import plural

_ESTIMATORS = {
    "ml": "maximum likelihood",
    "mlm": (
        "maximum likelihood with robust standard errors and the Satorra-Bentler scaled test, MLM"
        " (Satorra & Bentler, 1994)"
    ),
    "mlr": (
        "maximum likelihood with Huber-White standard errors and the Yuan-Bentler scaled test, MLR"
        " (Yuan & Bentler, 2000)"
    ),
    "wlsmv": (
        "diagonally weighted least squares on polychoric correlations (Muthén, 1984) with robust"
        " standard errors and the scaled and shifted test, WLSMV (Asparouhov & Muthén, 2010)"
    ),
}
_SCALINGS = {
    "mlm": "Satorra-Bentler scaled",
    "mlr": "Yuan-Bentler scaled",
    "wlsmv": "scaled and shifted",
}


def estimator(fit: Cfa) -> str:
    """Name the estimator, to follow "fitted by"."""
    if fit.estimator != "wlsmv" and fit.has_holes:
        return f"full-information {_ESTIMATORS[fit.estimator]}"
    return _ESTIMATORS[fit.estimator]


def short_name(fit: Cfa) -> str:
    """Name the estimator without its sources, for a table's note."""
    if fit.estimator == "wlsmv":
        return "diagonally weighted least squares (WLSMV)"
    name = "full-information maximum likelihood" if fit.has_holes else "maximum likelihood"
    return f"robust {name} ({fit.estimator.upper()})" if fit.robust else name


def scaling(fit: Cfa) -> str:
    """Name the kind of scaled test, to follow "is"."""
    return _SCALINGS[fit.estimator]


def missing_answers(fit: Cfa) -> list[str]:
    """Return the sentences on what became of incomplete rows; none if there were none."""
    source = fit.sample.source
    if not isinstance(source, Dataset):
        return []
    sentences = []
    if fit.has_holes and fit.estimator == "wlsmv":
        sentences.append(
            "Each correlation was estimated from the rows with both answers (pairwise deletion)."
        )
    elif fit.has_holes:
        sentences.append(
            "Incomplete rows were kept, assuming that answers were missing at random"
            " (Arbuckle, 1996)."
        )
    if dropped := len(source.responses) - fit.n_obs:
        if fit.groups:
            why = "no group or missing values"
        elif fit.has_holes:
            why = "missing values"
        else:
            why = "missing values (listwise deletion)"
        sentences.append(f"Leaving out {plural(dropped, 'row')} with {why} left N = {fit.n_obs:,}.")
    return sentences


def difference_test(fit: Cfa) -> str:
    """Name the test between nested models."""
    if fit.estimator == "wlsmv":
        return "scaled and shifted χ² difference tests (Satorra, 2000)"
    if fit.robust:
        return "scaled χ² difference tests (Satorra & Bentler, 2001)"
    return "χ² difference tests"


def robust_indices(fit: Cfa) -> str:
    """Cite the source of the robust RMSEA, CFI and TLI."""
    if fit.estimator == "wlsmv":
        return "(Savalei, 2021)"
    if fit.has_holes:
        return "(Zhang & Savalei, 2023)"
    return "(Brosseau-Liard et al., 2012; Brosseau-Liard & Savalei, 2014)"
