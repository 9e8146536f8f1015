"""The comparison-data profile."""

from factorscope.analyses.retention_profile import ComparisonProfile, ProfileSpec
from factorscope.charts.retention import profile_figure
from factorscope.errors import plural
from factorscope.export.sections.section import Section, View
from factorscope.export.tables import ApaTable, frame_table


def tables(result: ComparisonProfile, view: View) -> list[ApaTable]:
    note = (
        "RMSR is the root mean square difference between the observed and the simulated"
        " eigenvalues. Profile is its median as a share of that with one factor."
    )
    return [frame_table("Comparison Data", result.table, "k median_rmsr profile", note)]


def methods(result: ComparisonProfile, view: View) -> str:
    spec = result.spec
    return (
        f"The eigenvalues were set against comparison data (Ruscio & Roche, 2012) with 1 to"
        f" {len(result.table)} factors: {spec.n_samples:,} samples from each population of"
        f" {spec.n_pop:,} (seed {spec.seed})."
    )


def results(result: ComparisonProfile, view: View) -> str:
    misfit = result.table["median_rmsr"]
    text = (
        "The median root mean square difference between observed and simulated eigenvalues was"
        f" {misfit.iloc[0]:.3f} with one factor"
    )
    if misfit.idxmin() != 1:
        text += f" and was lowest, at {misfit.min():.3f}, with {misfit.idxmin()} factors"
    if not result.n_factors:
        return f"{text}."
    bound = "at least " if result.saturated else ""
    return f"{text}. Sequential tests retained {bound}{plural(result.n_factors, 'factor')}."


def caption(result: ComparisonProfile, view: View) -> str:
    return (
        "Misfit of comparison data by number of factors: the median, the middle half and the middle"
        " 90% of samples. Percentages are of the misfit with one factor; lower is better."
    )


SECTION = Section(
    result=ComparisonProfile,
    spec=ProfileSpec,
    name="profile",
    title="Comparison data",
    figure=profile_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
)
