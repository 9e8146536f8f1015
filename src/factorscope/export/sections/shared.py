"""Tables that several kinds of result have."""

from collections.abc import Mapping

import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.efa import Efa
from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.vbfa import Vbfa
from factorscope.charts.loadings import sorted_items
from factorscope.errors import check_share
from factorscope.export.sections.estimators import short_name
from factorscope.export.sections.wording import (
    extracted,
    paragraph,
    rmsea_interval,
    sample_note,
)
from factorscope.export.tables import ApaTable, matrix_table
from factorscope.text import fit_line, setting

SALIENT = 0.3  # Loadings are in bold from here on, where the view has no cut for them.


def estimation_note(fit: Efa | Vbfa | Cfa | Hierarchy) -> str:
    """Say what was fitted to what, and how."""
    if isinstance(fit, Cfa):
        return f"N = {fit.n_obs:,}. The model was fitted by {short_name(fit)}."
    if isinstance(fit, Vbfa):
        return f"N = {fit.n_obs:,}. The {fit.structure} model was fitted by variational Bayes."
    n_factors = len(fit.factors) if isinstance(fit, Efa) else fit.k_max
    how = extracted(fit.spec.method, fit.spec.rotation, n_factors)
    return f"{sample_note(fit.sample)} Extraction was by {how}."


def loadings_table(
    title: str,
    fit: Efa | Vbfa | Cfa | Hierarchy,
    loadings: pd.DataFrame,
    cut: float = SALIENT,
    more: str = "",
) -> ApaTable:
    check_share("cut", cut)
    note = paragraph(
        estimation_note(fit), f"Loadings of {setting(cut)} or more in size are in bold.", more
    )
    labels = fit.sample.source.labels
    return matrix_table(title, loadings.loc[sorted_items(loadings)], note, labels, cut)


def solution_tables(fit: Efa | Vbfa | Cfa, note: str, cut: float = SALIENT) -> list[ApaTable]:
    """Return the loadings and, if the factors correlate, their correlations."""
    tables = [loadings_table("Standardised Loadings", fit, fit.loadings, cut, note)]
    if (fit.phi.abs() > 1e-9).to_numpy().sum() > len(fit.phi):
        tables.append(matrix_table("Factor Correlations", fit.phi))
    return tables


def fit_note(statistics: Mapping[str, float], status: str = "ok") -> str:
    if status != "ok":
        return f"Not a sound fit: {status}."
    note = f"The model gave {fit_line(statistics)}."
    if limits := rmsea_interval(statistics):
        note += f" The 90% confidence interval of the RMSEA is {limits}."
    return note


def factor_title(factor: str, names: Mapping[str, str]) -> str:
    """Return a factor as a sentence names it: 'Warmth (m2f1)', or its id alone."""
    return f"{names[factor]} ({factor})" if factor in names else factor


def with_names(frame: pd.DataFrame, hierarchy: Hierarchy) -> pd.DataFrame:
    """Put the user's name after each factor id in a table."""
    titles = {key: f"{key} {name}" for key, name in hierarchy.names.items()}
    flat = frame.reset_index()
    for key in ("factor", "source", "target"):
        if key in flat:
            flat[key] = [titles.get(factor, factor) for factor in flat[key]]
    return flat
