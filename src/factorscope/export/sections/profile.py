"""The comparison-data profile."""

from factorscope.analyses.retention_profile import ComparisonProfile, ProfileSpec
from factorscope.charts.retention import profile_figure
from factorscope.export.sections.section import Section, View
from factorscope.export.tables import ApaTable, frame_table


def tables(result: ComparisonProfile, view: View) -> list[ApaTable]:
    return [frame_table("Comparison Data", result.table, "k median_rmsr profile")]


def methods(result: ComparisonProfile, view: View) -> str:
    spec = result.spec
    return (
        f"The eigenvalues were set against comparison data (Ruscio & Roche, 2012) with 1 to"
        f" {len(result.table)} factors: {spec.n_samples:,} samples from each population of"
        f" {spec.n_pop:,} (seed {spec.seed})."
    )


SECTION = Section(
    result=ComparisonProfile,
    spec=ProfileSpec,
    name="profile",
    title="Comparison data",
    figure=profile_figure,
    tables=tables,
    methods=methods,
)
