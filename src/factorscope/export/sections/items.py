"""The item check, whose methods text describes the correlations."""

from math import isnan

from factorscope.analyses.item_check import ItemCheck, ItemCheckSpec
from factorscope.analyses.sample import CORRELATIONS
from factorscope.charts.items import items_figure
from factorscope.data.embeddings import Embeddings
from factorscope.errors import plural
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.wording import MISSING, paragraph, spread
from factorscope.export.tables import ApaTable, frame_table
from factorscope.text import decimal, p_value


def tables(result: ItemCheck, view: View) -> list[ApaTable]:
    keys = "item label n mean sd skew missing kmo"
    note = "KMO is the Kaiser-Meyer-Olkin measure of sampling adequacy."
    if "missing" in result.items:
        note = f"Missing is the share of rows without an answer. {note}"
    return [frame_table("Item Statistics", result.items, keys, note)]


def methods(result: ItemCheck, view: View) -> str:
    sample = result.sample
    if sample is None or sample.rows is None or isinstance(sample.source, Embeddings):
        return ""
    text = f"{CORRELATIONS[sample.cor].capitalize()} correlations were estimated"
    if sample.rows.is_complete:
        text += f" from {sample.n_obs:,} complete rows."
    else:
        text += f" from {sample.n_obs:,} rows {MISSING[sample.missing]}."
    if dropped := int((~sample.rows.used).sum()):
        why = "missing answers" if sample.missing == "listwise" else "no answers"
        text += f" This left out {plural(dropped, 'row')} with {why}."
    return text


def results(result: ItemCheck, view: View) -> str:
    items, test = result.items, result.bartlett
    sentences = []
    if isnan(result.kmo):
        sentences.append(f"{result.verdict}.")
    else:
        sentences.append(
            f"The Kaiser-Meyer-Olkin (KMO) measure of sampling adequacy was {decimal(result.kmo)};"
            f" for single items it {spread(items['kmo'])}."
        )
    if "p" in test:
        sentences.append(
            f"Bartlett's test of sphericity gave χ²({test['df']:.0f}) = {test['chisq']:,.1f},"
            f" {p_value(test['p'])}."
        )
    if "missing" in items and items["missing"].max() > 0:
        sentences.append(
            f"Of all answers, {items['missing'].mean():.1%} were missing, with the most on"
            f" {items['missing'].idxmax()} ({items['missing'].max():.1%})."
        )
    return paragraph(*sentences)


def caption(result: ItemCheck, view: View) -> str:
    adequacy = "KMO is the Kaiser-Meyer-Olkin measure; higher values suit factoring better."
    if "missing" not in result.items:
        return f"Sampling adequacy of each item. {adequacy}"
    return f"Answers to each item. Cells give the share of each answer and of none. {adequacy}"


SECTION = Section(
    result=ItemCheck,
    spec=ItemCheckSpec,
    name="items",
    title="Items",
    figure=items_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    draws_items=True,
)
