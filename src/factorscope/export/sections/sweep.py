"""Partially confirmatory models over a range of numbers of factors."""

from factorscope.analyses.pefa import Pefa, PefaSpec
from factorscope.charts.retention import sweep_figure
from factorscope.errors import plural
from factorscope.export.sections import design
from factorscope.export.sections.design import structure
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.wording import paragraph
from factorscope.export.tables import ApaTable, frame_table


def tables(result: Pefa, view: View) -> list[ApaTable]:
    keys = "k elbo bic rmsea cfi srmr converged"
    note = (
        "ELBO is the evidence lower bound; higher is better. Fit is that of the loadings with a"
        " posterior inclusion probability of .50 or more."
    )
    return [frame_table("Evidence by Number of Factors", result.table, keys, note)]


def methods(result: Pefa, view: View) -> str:
    if len(result.fits) == 1:
        return design.methods(result.first, {"tau": 0.5})
    criteria = "the evidence lower bound (ELBO) and BIC" if result.table["elbo"].count() else "BIC"
    return (
        f"Partially confirmatory models with {result.spec.k_min} to {result.spec.k_max} factors"
        f" ({structure(result.first)}) were fitted by variational Bayes (Jin & Chen, 2025), and"
        f" compared by {criteria}."
    )


def results(result: Pefa, view: View) -> str:
    elbo, bic = result.table["elbo"].dropna(), result.table["bic"].dropna()
    sentences = []
    if len(elbo):
        sentences.append(
            "The evidence lower bound (ELBO) was highest with"
            f" {plural(int(elbo.idxmax()), 'factor')}, at {elbo.max():,.1f}.".replace("-", "−")
        )
    if len(bic):
        sentences.append(
            f"BIC was lowest with {plural(int(bic.idxmin()), 'factor')}, at"
            f" {bic.min():,.1f}.".replace("-", "−")
        )
    return paragraph(*sentences) or "No number of factors gave a usable fit."


def caption(result: Pefa, view: View) -> str:
    return (
        "Evidence for each number of factors. The evidence lower bound (ELBO) and BIC are shown as"
        " distances from their best value; a lower RMSEA is a closer fit."
    )


SECTION = Section(
    result=Pefa,
    spec=PefaSpec,
    name="sweep",
    title="Evidence by number of factors",
    figure=sweep_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
)
