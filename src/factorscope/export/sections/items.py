"""The item check, whose methods text describes the data."""

from factorscope.analyses.item_check import ItemCheck, ItemCheckSpec
from factorscope.analyses.sample import CORRELATIONS
from factorscope.charts.items import items_figure
from factorscope.data.embeddings import Embeddings
from factorscope.export.sections.section import Section, View
from factorscope.export.tables import ApaTable, frame_table

_MISSING = {
    "pairwise": "with pairwise deletion",
    "listwise": "on complete rows",
    "fiml": "by full-information maximum likelihood",
}


def tables(result: ItemCheck, view: View) -> list[ApaTable]:
    keys = "item label n mean sd skew missing kmo"
    return [frame_table("Items", result.items, keys, f"{result.verdict}.")]


def methods(result: ItemCheck, view: View) -> str:
    sample = result.sample
    if sample is None:
        return ""
    items = f"{len(sample.items):,} items"
    if isinstance(sample.source, Embeddings):
        return f"The data were embeddings of {items} in {sample.n_obs:,} dimensions."
    if sample.rows is None:
        size = f" (N = {sample.n_obs:,})" if sample.n_obs else ""
        return f"The data were a correlation matrix of {items}{size}."
    keyed = " ".join(note for note in sample.source.notes if note.startswith("Reversed"))
    kind = f"{CORRELATIONS[sample.cor]} correlations were estimated {_MISSING[sample.missing]}"
    return f"For {items} and {sample.n_obs:,} respondents, {kind}. {keyed}".strip()


SECTION = Section(
    result=ItemCheck,
    spec=ItemCheckSpec,
    name="items",
    title="Items",
    figure=items_figure,
    tables=tables,
    methods=methods,
    draws_items=True,
)
