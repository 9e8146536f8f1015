"""Keyed scales: their reliability, items and correlations."""

from dataclasses import replace
from math import isnan

from factorscope.analyses.scale_key_files import REVERSED
from factorscope.analyses.scales import Scales, ScalesSpec
from factorscope.charts.scales import both_correlations, scales_figure
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.wording import interval, paragraph, series, spread
from factorscope.export.tables import ApaTable, Column, matrix_table
from factorscope.text import coefficient, decimal

_MOST_SCALES_NAMED = 8


def tables(result: Scales, view: View) -> list[ApaTable]:
    found = [_reliability(result), _items(result)]
    if len(result.keys) > 1:
        found.append(_correlations(result))
    return found


def _reliability(result: Scales) -> ApaTable:
    summary = result.summary
    columns = [
        Column("Scale", summary.index.tolist()),
        Column("Items", summary["n_items"].tolist()),
        Column("n", summary["n"].tolist()),
    ]
    headings = {"alpha": "α", "alpha_lo": "Lower α", "alpha_hi": "Upper α"}
    headings |= {"omega": "ω", "omega_lo": "Lower ω", "omega_hi": "Upper ω"}
    headings |= {"floor": "Floor", "ceiling": "Ceiling"}
    for key, heading in headings.items():
        if summary[key].notna().any():
            columns.append(Column(heading, summary[key].tolist(), 2))
    note = (
        "Lower and Upper bound 95% confidence intervals. Floor and Ceiling are the shares of people"
        " with the lowest and the highest possible score."
    )
    if result.spec.ordinal:
        note += " ω is for ordinal items."
    return ApaTable("Reliability of the Scales", columns, note)


def _items(result: Scales) -> ApaTable:
    values = {key: column.tolist() for key, column in result.items.items()}
    wordings = [result.data.labels[item] for item in values["item"]]
    columns = [Column("Scale", values["scale"]), Column("Item", values["item"])]
    if wordings != values["item"]:
        columns.append(Column("Wording", wordings))
    columns += [
        Column("Reversed", [key < 0 for key in values["key"]]),
        Column("M", values["mean"], 2, leading_zero=True),
        Column("SD", values["sd"], 2, leading_zero=True),
        Column("Item-rest r", values["item_rest_r"], 2),
        Column("α if dropped", values["alpha_if_dropped"], 2),
        Column("ω if dropped", values["omega_if_dropped"], 2),
    ]
    note = (
        "Statistics are of the keyed answers. Item-rest r is an item's correlation with"
        " the sum of the scale's other items."
    )
    key = result.key_table
    if recoded := key.loc[key[REVERSED] == "yes", "item"].unique().tolist():
        note += f" Already reversed in the data, before this key: {', '.join(recoded)}."
    return ApaTable("Scoring Key and Item Statistics", columns, note)


def _correlations(result: Scales) -> ApaTable:
    both = both_correlations(result)
    numbers = [str(i + 1) for i in range(len(both))]
    note = (
        "Observed correlations are below the diagonal. Those above it are corrected for"
        " unreliability by α, and left out for scales that share items."
    )
    table = matrix_table("Correlations of the Scales", both.set_axis(numbers, axis=1), note)
    names = [f"{number}. {name}" for number, name in zip(numbers, both.index, strict=True)]
    return replace(table, columns=[Column("Scale", names), *table.columns[1:]])


def methods(result: Scales, view: View) -> str:
    sentences = [
        "Each scale was scored as the mean of its keyed items, for people who answered at least"
        " half of them. Reliability was estimated by alpha (Cronbach, 1951), with a 95% interval"
        " from the F distribution (Feldt, 1965)."
    ]
    if result.summary["omega"].notna().any():
        omega = "Omega (McDonald, 1999) came from a one-factor model of each scale's covariances"
        if result.spec.ordinal:
            omega = (
                "Omega for ordinal items (Green & Yang, 2009) came from a one-factor model of each"
                " scale's polychoric correlations"
            )
        if result.n_boot:
            omega += (
                f", with a 95% percentile interval from {result.n_boot:,} bootstrap resamples"
                f" (seed {result.spec.seed})"
            )
        sentences.append(f"{omega}.")
    if len(result.keys) > 1:
        sentences.append(
            "The scales' correlations were also corrected for unreliability, using alpha"
            " (Spearman, 1904)."
        )
    return " ".join(sentences)


def summary(result: Scales, view: View) -> str:
    alphas = result.summary["alpha"].dropna()
    if alphas.empty or any(result.opposing.values()):
        return result.verdict
    return f"The reliability (alpha) of the keyed scales {spread(alphas)}."


def results(result: Scales, view: View) -> str:
    table = result.summary.dropna(subset="alpha")
    if table.empty:
        return result.verdict
    opening = "Reliability was"
    if len(table) > _MOST_SCALES_NAMED:
        table = table.loc[[table["alpha"].idxmin(), table["alpha"].idxmax()]]
        opening = f"Of the {len(result.keys)} scales, the least and the most reliable had"
    each = []
    for name, row in table.iterrows():
        limits = interval(row["alpha_lo"], row["alpha_hi"])
        omega = "" if isnan(row["omega"]) else f"; ω = {decimal(row['omega'])}"
        each.append(f"α = {coefficient(row['alpha'])} for {name} (95% CI {limits}{omega})")
    sentences = [
        f"{opening} {series(each)}.",
        f"The correlation of an item with the rest of its scale"
        f" {spread(result.items['item_rest_r'])}.",
    ]
    if opposing := dict.fromkeys(item for items in result.opposing.values() for item in items):
        sentences.append(f"It was negative for {series(opposing)}, so the key needs checking.")
    return paragraph(*sentences)


def caption(result: Scales, view: View) -> str:
    return {
        "reliability": "Reliability of each scale's sum. Lines are 95% confidence intervals.",
        "items": (
            "Each item's part in its scale. A minus sign marks a reversed item, and bold one"
            " without which the scale is more reliable."
        ),
        "correlations": (
            "Correlations of the scales: observed below the diagonal, and corrected for"
            " unreliability above it."
        ),
    }[view["view"]]


SECTION = Section(
    result=Scales,
    spec=ScalesSpec,
    name="scales",
    title="Scales",
    figure=scales_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    summary=summary,
)
