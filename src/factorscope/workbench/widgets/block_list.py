"""The data's blocks of columns, as the Data panel lists them."""

from typing import Any

from factorscope.data.dataset import Dataset

_MOST_LISTED = 1000


def listed_blocks(original: Dataset, data: Dataset) -> list[dict[str, Any]]:
    """Describe each block and its columns, with the choices made in `data`."""
    items, chosen, usable = data.labels, data.blocks, usable_columns(original)
    known = {item.name: item for item in data.known_items}
    wording = {name: item.wording for name, item in known.items()} | original.labels
    worded = {block.name: block for block in data.column_blocks if block.words}
    # Data from Python have no blocks of their own, and theirs must not regroup with each tick.
    table = chosen if data.column_blocks else original.blocks
    listed = []
    for name, block in table.iloc[:_MOST_LISTED].iterrows():
        columns = [
            {
                "name": column,
                "wording": "" if wording.get(column, column) == column else wording[column],
                "usable": column in usable,
                "item": column in items,
                "reversed": column in known and known[column].is_reversed,
            }
            for column in block["columns"][:_MOST_LISTED]
        ]
        order = worded.get(str(name))
        listed.append(
            {
                "name": name,
                "scale": block["scale"],
                "reason": block["reason"],
                "size": len(block["columns"]),
                "used": sum(column in items for column in block["columns"]),
                "columns": columns,
                "words": list(order.words) if order else [],
                "proposed": bool(order and order.is_order_proposed),
            }
        )
    return listed


def usable_columns(original: Dataset) -> set[str]:
    """Return the columns that can be read as answers."""
    numeric = {str(name) for name, kind in original.extra.dtypes.items() if kind.kind in "biuf"}
    spare = {column.name for column in original.spare if column.values is not None}
    return {*original.labels, *numeric, *spare}
