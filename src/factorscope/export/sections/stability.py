"""The stability of subjects' ranks."""

from factorscope.analyses.stability import Stability
from factorscope.analyses.stability_fit import StabilitySpec
from factorscope.charts.subjects import stability_figure, subject_names
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import factor_title
from factorscope.export.sections.wording import paragraph, series
from factorscope.export.tables import ApaTable, Column, frame_table
from factorscope.text import decimal


def tables(result: Stability, view: View) -> list[ApaTable]:
    counts = result.counts.assign(rho=result.fits.groupby("factor")["rho"].median())
    keys = "factor used ambiguous failed rho"
    counts = counts.rename(index={key: f"{key} {name}" for key, name in result.names.items()})
    note = (
        "Counts are of resamples: used, without a clear match for the factor, or failed. Rho is"
        " Spearman's correlation between a resample's ranks and those of the whole sample."
    )
    return [frame_table("Stability of the Ranks", counts, keys, note)]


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
    note = "Lower and Upper bound the middle 95% of ranks. The last column is a share of resamples."
    return [ApaTable(f"Subjects on {factor_title(factor, result.names)}", columns, note)]


def methods(result: Stability, view: View) -> str:
    return (
        f"The stability of subjects' ranks was assessed over {result.n_boot:,} resamples of"
        f" {result.study.scheme}, with factors matched by loading congruence."
    )


def results(result: Stability, view: View) -> str:
    rho = result.fits.groupby("factor")["rho"].median()
    titles = {factor: factor_title(factor, result.names) for factor in result.factors}
    followed = [f"{decimal(rho[f])} for {titles[f]}" for f in titles if result.followed[f]]
    sentences = []
    if followed:
        sentences.append(
            f"Over {result.n_boot:,} resamples, the median Spearman correlation with the subjects'"
            f" ranks in the whole sample was {series(followed)}."
        )
    if lost := [titles[f] for f in titles if not result.followed[f]]:
        sentences.append(f"Fewer than half of the resamples had a clear match for {series(lost)}.")
    return paragraph(*sentences)


def caption(result: Stability, view: View) -> str:
    factor = factor_title(view["factor"] or result.factors[0], result.names)
    return (
        f"Stability of the subjects' ranks on {factor} over {result.n_boot:,} resamples. Shares are"
        " of resampled fits, and are not probabilities of a subject's true rank."
    )


SECTION = Section(
    result=Stability,
    spec=StabilitySpec,
    name="stability",
    title="Stability of subjects' ranks",
    figure=stability_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    subject_tables=subject_tables,
    draws_items=True,
)
