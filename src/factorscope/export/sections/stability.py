"""The stability of subjects' ranks."""

from factorscope.analyses.stability import Stability
from factorscope.analyses.stability_fit import StabilitySpec
from factorscope.charts.subjects import stability_figure, subject_names
from factorscope.export.sections.section import Section, View
from factorscope.export.tables import ApaTable, Column, frame_table


def tables(result: Stability, view: View) -> list[ApaTable]:
    counts = result.counts.assign(rho=result.fits.groupby("factor")["rho"].median())
    keys = "factor used ambiguous failed rho"
    return [frame_table("Stability of the Ranks", counts, keys, "Counts are of resamples.")]


def subject_tables(result: Stability, view: View) -> list[ApaTable]:
    factor, top = view["factor"] or result.factors[0], view["top"]
    subjects = result.summary(factor, top).sort_values("rank")
    columns = [
        Column("Subject", subject_names(result, subjects.index)),
        Column("Score", subjects["score"].tolist(), 2, leading_zero=True),
        Column("SD", subjects["sd"].tolist(), 2, leading_zero=True),
        Column("Rank", subjects["rank"].tolist()),
        Column("Lower", subjects["rank_lo"].tolist()),
        Column("Upper", subjects["rank_hi"].tolist()),
        Column(f"In the top {top:.0%}", subjects["top_freq"].tolist(), 2),
    ]
    return [ApaTable(f"Subjects on {factor}", columns, "The last column is a share of resamples.")]


def methods(result: Stability, view: View) -> str:
    return (
        f"The stability of subjects' ranks was assessed over {result.n_boot:,} resamples of"
        f" {result.study.scheme}, with factors matched by loading congruence."
    )


SECTION = Section(
    result=Stability,
    spec=StabilitySpec,
    name="stability",
    title="Stability of subjects' ranks",
    figure=stability_figure,
    tables=tables,
    methods=methods,
    subject_tables=subject_tables,
    draws_items=True,
)
