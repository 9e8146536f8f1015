"""The account of the data with which a methods paragraph opens."""

import ast
import re
from contextlib import suppress

import numpy as np

from factorscope.data.correlations import Correlations
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings
from factorscope.data.source import Source
from factorscope.errors import plural
from factorscope.export.sections.wording import agreeing, paragraph, series

_KEPT = re.compile(r"Kept ([\d,]+) of ([\d,]+) rows?\.")


def sample_account(data: Source) -> str:
    """Say how many rows and items there were, and what was dropped, recoded and reversed."""
    items = plural(len(data.labels), "item")
    if isinstance(data, Embeddings):
        return f"The data were embeddings of {items} in {data.vectors.shape[1]:,} dimensions."
    if isinstance(data, Correlations):
        size = f" (N = {data.n_obs:,})" if data.n_obs else ""
        return f"The data were a correlation matrix of {items}{size}."
    responses = data.responses
    text = f"The data were {plural(len(responses), 'row')} of answers to {items}"
    if subsets := [match for note in data.notes if (match := _KEPT.fullmatch(note))]:
        text += f", selected from {subsets[0][2]} rows"
    sentences = [f"{text}."]
    if aside := data.extra.columns.tolist():
        subject = agreeing(len(aside), "The column", "The columns")
        verb = agreeing(len(aside), "was", "were")
        sentences.append(f"{subject} {series(aside, 30)} {verb} set aside from the items.")
    if codes := _missing_codes(data):
        listed = series(codes)
        text = f"Answers coded {listed} were treated as missing"
        if real := dict.fromkeys(item for item, _ in data.real_answers or ()):
            text += f", except where they are real answers ({series(real)})"
        sentences.append(f"{text}.")
    if keyed := [name for name, item in data.items.items() if item.is_reversed]:
        subject = agreeing(len(keyed), "Item", "Items")
        verb = agreeing(len(keyed), "was", "were")
        sentences.append(f"{subject} {series(keyed, len(keyed))} {verb} reverse-scored.")
    if incomplete := int(responses.isna().any(axis=1).sum()):
        sentences.append(f"At least one answer was missing in {plural(incomplete, 'row')}.")
    return paragraph(*sentences)


def _missing_codes(data: Dataset) -> list[str]:
    """Return the codes as printed. Reversing clears them from the data, but not from `origin`."""
    codes: list[object] = list(data.missing_codes or ())
    with suppress(SyntaxError, ValueError):  # A user's own `origin` can be any text.
        for node in ast.walk(ast.parse(data.origin or "")):
            if isinstance(node, ast.keyword) and node.arg == "missing_codes":
                codes += np.array(ast.literal_eval(node.value), dtype=object, ndmin=1).tolist()
    printed = [
        f"“{code}”" if isinstance(code, str) else f"{code:g}".replace("-", "−") for code in codes
    ]
    return list(dict.fromkeys(printed))
