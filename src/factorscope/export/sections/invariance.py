"""Measurement invariance across groups."""

from math import floor, log10

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.invariance import Invariance, InvarianceSpec
from factorscope.charts.invariance import invariance_figure
from factorscope.export.sections.estimators import (
    difference_test,
    estimator,
    missing_answers,
    scaling,
)
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.wording import fit_sentence, paragraph
from factorscope.export.tables import ApaTable, Column, frame_table
from factorscope.text import coefficient, p_value

_MOST_TESTS = 10


def tables(result: Invariance, view: View) -> list[ApaTable]:
    found = [_steps(result)]
    if len(result.score_tests):
        found.append(_score_tests(result))
    if len(result.effects):
        found.append(_effects(result))
    if len(result.means):
        found.append(_means(result))
    return found


def _first(result: Invariance) -> Cfa:
    return next(iter(result.fits.values()))


def _steps(result: Invariance) -> ApaTable:
    table, first = result.table, _first(result)
    fit_keys, note = "chisq df rmsea cfi", "Statistics are the standard maximum-likelihood ones."
    if first.robust:
        fit_keys = "chisq_scaled df rmsea_scaled cfi_scaled"
        note = (
            f"χ² is {scaling(first)}, and RMSEA and CFI are computed from it."
            f" Δχ² and p are from {difference_test(first)}."
        )
    note += f" Each step is compared with the one before. {result.rule} {result.verdict}"
    changes = [
        Column("Δχ²", table["chisq_diff"].tolist(), 2, leading_zero=True),
        Column("Δdf", table["df_diff"].tolist()),
        Column("p", table["p"].tolist(), 3),
        Column("ΔCFI", table["cfi_diff"].tolist(), 3),
        Column("ΔRMSEA", table["rmsea_diff"].tolist(), 3),
        Column("Holds", table["holds"].tolist()),
    ]
    fit = frame_table("", table, f"step {fit_keys} srmr").columns
    return ApaTable("Measurement Invariance", fit + changes, note)


def _score_tests(result: Invariance) -> ApaTable:
    tests = result.score_tests.head(_MOST_TESTS)
    note = (
        f"The {len(tests)} largest of {len(result.score_tests)} score tests at the"
        f" {result.blamed_step} step, each releasing one parameter. =~ is a loading, ~1 an"
        " intercept, | a threshold and ~~ a residual variance. p is not adjusted for their number."
    )
    return frame_table("Parameters That Differ Most", tests, "parameter chisq df p", note)


def _effects(result: Invariance) -> ApaTable:
    effects = result.effects
    columns = [
        Column("Item", effects.index.tolist()),
        Column("Group", effects["group"].tolist()),
        Column("dMACS", effects["d_macs"].tolist(), 2, leading_zero=True),
        Column("Signed", effects["signed"].tolist(), 2, leading_zero=True),
    ]
    note = (
        "dMACS is how far an item's expected answer lies from that in group"
        f" {result.groups[0]} at the same factor score, in SD units (Nye & Drasgow, 2011)."
        " Signed is the mean gap, positive where this group answers higher."
    )
    return ApaTable("Effect Sizes of Noninvariance", columns, note)


def _means(result: Invariance) -> ApaTable:
    values = {key: column.tolist() for key, column in result.means.items()}
    # In small units, two decimals would print every difference as zero.
    widths = result.means["hi"] - result.means["lo"]
    digits = max(2, -floor(log10(min((width for width in widths if width > 0), default=1))))
    columns = [
        Column("Factor", values["factor"]),
        Column("Group", values["group"]),
        Column("Difference", values["difference"], digits, leading_zero=True),
        Column("Lower", values["lo"], digits, leading_zero=True),
        Column("Upper", values["hi"], digits, leading_zero=True),
        Column("d", values["d"], 2, leading_zero=True),
        Column("Lower d", values["d_lo"], 2, leading_zero=True),
        Column("Upper d", values["d_hi"], 2, leading_zero=True),
    ]
    directions = " ".join(dict.fromkeys(values["direction"]))
    note = (
        f"Each group's mean minus that of group {result.groups[0]}; d is in their pooled SD."
        f" Lower and Upper bound 95% confidence intervals. {directions}"
    )
    return ApaTable("Differences in Factor Means", columns, note)


def methods(result: Invariance, view: View) -> str:
    first = _first(result)
    groups = "; ".join(f"{group}, n = {result.group_sizes[group]:,}" for group in result.groups)
    sentences = [
        f"Measurement invariance across {result.spec.by} ({groups}) was tested in a sequence of"
        f" models ({', '.join(result.table.index)}) fitted by {estimator(first)}.",
        *missing_answers(first),
    ]
    if first.estimator == "wlsmv":
        sentences.append(
            "The models were identified in the theta parameterisation (Wu & Estabrook, 2016)."
        )
    sentences.append(
        f"Each step was compared with the one before by {difference_test(first)}."
        f" {result.rule} Changes in CFI and RMSEA are reported beside the tests (Chen, 2007)."
    )
    if result.spec.free:
        sentences.append(
            f"For partial invariance, {', '.join(result.spec.free)} could differ between groups."
        )
    if len(result.score_tests):
        sentences.append(f"Equalities at the {result.blamed_step} step were ranked by score tests.")
    if len(result.effects):
        sentences.append("Item effect sizes are dMACS (Nye & Drasgow, 2011).")
    return " ".join(sentences)


def summary(result: Invariance, view: View) -> str:
    return f"Measurement invariance was tested across {result.spec.by}. {result.verdict}"


def results(result: Invariance, view: View) -> str:
    first = _first(result)
    sentences = [fit_sentence("The configural model", first.fit, first.status)]
    test = "scaled Δχ²" if first.robust else "Δχ²"
    for step, row in result.table.iloc[1:].dropna(subset=["p", "cfi_diff"]).iterrows():
        sentences.append(
            f"The {step} step {'held' if row['holds'] else 'did not hold'},"
            f" {test}({row['df_diff']:.0f}) = {row['chisq_diff']:,.1f}, {p_value(row['p'])},"
            f" ΔCFI = {coefficient(row['cfi_diff'], 3)},"
            f" ΔRMSEA = {coefficient(row['rmsea_diff'], 3)}."
        )
    sentences.append(result.verdict)
    if len(result.means):
        top = result.means.iloc[int(result.means["d"].abs().argmax())]
        sentences.append(
            f"The largest difference in factor means was on {top['factor']}, for group"
            f" {top['group']} against group {result.groups[0]}: "
            + f"d = {top['d']:z.2f}, 95% CI [{top['d_lo']:z.2f}, {top['d_hi']:z.2f}].".replace(
                "-", "−"
            )
        )
    return paragraph(*sentences)


def caption(result: Invariance, view: View) -> str:
    by = result.spec.by
    return {
        "steps": (
            f"Steps of measurement invariance across {by}. Each step holds more parameters equal"
            " than the one before; bars show the change in fit against its conventional limit."
        ),
        "items": f"Each item's parameters in the groups of {by}, with 95% confidence intervals.",
        "means": (
            f"Differences in factor means from group {result.groups[0]} of {by}, in pooled standard"
            " deviations, with 95% confidence intervals."
        ),
    }[view["view"]]


SECTION = Section(
    result=Invariance,
    spec=InvarianceSpec,
    name="invariance",
    title="Measurement invariance",
    figure=invariance_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    summary=summary,
    draws_items=True,
)
