"""What factors or scales say about outside variables."""

from factorscope.analyses.scales import Scales
from factorscope.analyses.validation import ValidationSpec
from factorscope.analyses.validation_result import Validation
from factorscope.charts.validation import factor_titles, validation_figure
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.wording import interval, paragraph, series
from factorscope.export.tables import ApaTable, Column
from factorscope.text import coefficient

_MOST_OUTCOMES_NAMED = 6
_OUTCOMES_PER_TABLE = 4  # With their intervals, no more fit across a page.


def tables(result: Validation, view: View) -> list[ApaTable]:
    outcomes = result.outcomes
    starts = range(0, len(outcomes), _OUTCOMES_PER_TABLE)
    parts = [_correlations(result, outcomes[i : i + _OUTCOMES_PER_TABLE], i > 0) for i in starts]
    return [*parts, _r_squared(result)]


def _correlations(result: Validation, outcomes: list[str], continued: bool) -> ApaTable:
    heading = "Scale" if isinstance(result.fit, Scales) else "Factor"
    columns, sizes = [Column(heading, list(factor_titles(result).values()))], []
    intervals = result.intervals
    for outcome in outcomes:
        own = intervals[intervals["outcome"] == outcome]
        limits = [interval(lo, hi) for lo, hi in zip(own["lo"], own["hi"], strict=True)]
        # An outcome called "p" must not be printed as a p value.
        columns += [Column(f"{outcome} (r)", own["r"].tolist(), 2), Column("95% CI", limits)]
        fewest, most = own["n"].min(), own["n"].max()
        size = f"{most:,}" if fewest == most else f"{fewest:,}–{most:,}"
        sizes.append(f"{size} for {outcome}")
    note = (
        f"Pearson correlations of the scores; n = {', '.join(sizes)}."
        " The intervals are not adjusted for their number."
    )
    title = "Correlations With Outcomes"
    return ApaTable(f"{title} (Continued)" if continued else title, columns, note)


def _r_squared(result: Validation) -> ApaTable:
    table = result.r_squared
    columns = [Column("Outcome", result.outcomes), Column("n", result.n.tolist())]
    note = (
        f"From {result.spec.n_folds}-fold cross-validation. A value at or below zero means that"
        " the scores predict no better than the outcome's mean."
    )
    if len(table) == 1:
        columns.append(Column("R²", table.iloc[0].tolist(), 3))
        return ApaTable("Out-of-Sample R²", columns, note)
    columns += [Column(str(level), row.tolist(), 3) for level, row in table.iterrows()]
    columns.append(Column("Needed", [str(level or "none") for level in result.best_level]))
    note += (
        " Columns are numbers of factors. Needed is the first that comes within one standard error"
        " of the best; it is none if the mean does so."
    )
    return ApaTable("Out-of-Sample R² by Level", columns, note)


def methods(result: Validation, view: View) -> str:
    spec = result.spec
    if isinstance(result.fit, Scales):
        scores, predictors = "Scale", "all scales together"
        refitted = "the regression was refitted in each fold, with the same keys"
    else:
        scores = "Factor"
        predictors = "each level's factors" if result.hierarchy else "all factors together"
        refitted = "the factors and the regression were refitted in each fold"
    text = (
        f"{scores} scores were correlated with {series(result.outcomes, len(result.outcomes))},"
        " with 95% intervals from Fisher's z."
        f" Each outcome was regressed on {predictors}, and out-of-sample R² was"
        f" estimated by {spec.n_folds}-fold cross-validation (Stone, 1974) with seed {spec.seed};"
        f" {refitted}."
    )
    if len(result.r_squared) > 1:
        text += (
            " More factors were taken to stop adding at the first level within one standard error"
            " of the best."
        )
    return text


def summary(result: Validation, view: View) -> str:
    return f"In cross-validation, {_as_clause(result)}."


def results(result: Validation, view: View) -> str:
    intervals, titles = result.intervals.dropna(subset="r"), factor_titles(result)
    sentences = []
    for outcome in result.outcomes[:_MOST_OUTCOMES_NAMED]:
        own = intervals[intervals["outcome"] == outcome]
        if own.empty:
            continue
        top = own.iloc[int(own["r"].abs().argmax())]
        sentences.append(
            f"The strongest correlate of {outcome} was {titles[top['factor']]},"
            f" r = {coefficient(top['r'])}, 95% CI {interval(top['lo'], top['hi'])}."
        )
    return paragraph(*sentences, summary(result, view))


def _as_clause(result: Validation) -> str:
    """Return the verdict to go inside a sentence. An outcome's name keeps its case."""
    if result.best_level.any():
        return result.verdict
    return "no outcome was predicted better than by its mean"


def caption(result: Validation, view: View) -> str:
    if view["view"] == "correlations":
        scores = "scale" if isinstance(result.fit, Scales) else "factor"
        return f"Pearson correlations of the {scores} scores with each outcome."
    by_level = ", by number of factors" if len(result.r_squared) > 1 else ""
    return (
        f"Out-of-sample R² of each outcome{by_level}. A value at or below zero is no better than"
        " predicting the outcome's mean."
    )


SECTION = Section(
    result=Validation,
    spec=ValidationSpec,
    name="validation",
    title="Outcomes",
    figure=validation_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    summary=summary,
    inherited_notes=lambda result: result.fit.notes,
)
