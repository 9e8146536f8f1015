"""Each group's own item parameters on one scale, and the size of their differences.

The configural model estimates every item freely, but gives each group's factors their own origin
and unit. A scalar model, the link, says where those lie on the reference group's scale.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_parameters import estimates
from factorscope.core.linalg import Array
from factorscope.core.sem.effects import ItemCurve, answer_sd, d_macs
from factorscope.models.numbering import parameter_numbers
from factorscope.models.syntax import Parameter, quoted

BY_GROUP = ["item", "group", "kind", "est", "lo", "hi", "is_freed", "parameter"]
EFFECTS = ["item", "group", "d_macs", "signed"]
KINDS = {"=~": "loading", "~1": "intercept", "|": "threshold"}


def free_text(lhs: str, op: str, rhs: str) -> str:
    """Write a parameter as `free=` takes it."""
    return quoted(lhs) + op + (quoted(rhs) if rhs else "")


def in_words(p: Parameter) -> str:
    """Name a parameter for a reader, as "intercept of x3"."""
    if p.op == "=~":
        return f"loading of {p.rhs} on {p.lhs}"
    if p.op == "~1":
        return f"intercept of {p.lhs}"
    if p.op == "|":
        return f"threshold {p.rhs.removeprefix('t')} of {p.lhs}"
    if p.op == "~~" and p.lhs == p.rhs:
        return f"residual variance of {p.lhs}"
    if p.op == "~~":
        return f"covariance of {p.lhs} and {p.rhs}"
    return f"regression of {p.lhs} on {p.rhs}"


def item_of(p: Parameter) -> str:
    """Return the indicator that a loading, intercept or threshold belongs to."""
    return p.rhs if p.op == "=~" else p.lhs


@dataclass(frozen=True)
class LinkedItem:
    """One item in one group: its loadings, intercept and thresholds, in that order."""

    parameters: list[Parameter]
    values: Array
    ses: Array
    curve: ItemCurve
    sd: float  # Of the answers.


def linked_items(configural: Cfa, link: Cfa, group: int) -> dict[str, LinkedItem]:
    """Move one group's configural estimates to the link's scale, which is taken as known.

    With the link's factor = mean + stretch * configural factor, a loading becomes
    loading / stretch, and an intercept loses the new loading * mean. Thresholds gain it.
    """
    model, p = configural.completed, len(configural.model.items)
    own, target = configural.fitted.groups[group], link.fitted.groups[group]
    signs = np.where(np.vecdot(own.implied.a[:p, p:].T, target.implied.a[:p, p:].T) < 0, -1, 1)
    stretch = signs * target.implied.sds[p:] / own.implied.sds[p:]

    rows = [row for row in model.parameters if row.group == group]
    numbers = parameter_numbers(model)[[row.group == group for row in model.parameters]]
    values = estimates(model, configural.fitted, group)
    covariance = np.pad(configural.fitted.covariance, (0, 1))  # A fixed row's -1 finds the zeros.
    places: dict[tuple[str, str], list[int]] = {}
    for place, row in enumerate(rows):
        if row.fixed != 0 or row.op != "=~":
            places.setdefault((item_of(row), row.op), []).append(place)

    items = {}
    for i, item in enumerate(model.items):
        loadings, thresholds = places.get((item, "=~"), []), places.get((item, "|"), [])
        used = loadings + (thresholds or places[item, "~1"])
        factors = [model.factors.index(rows[place].lhs) for place in loadings]
        k = len(factors)
        shift = target.means[p:][factors] / stretch[factors]
        change = np.diag(np.append(1 / stretch[factors], np.ones(len(used) - k)))
        change[k:, :k] = shift if thresholds else -shift
        residual_sd, sd = np.sqrt([abs(target.implied.s[i, i]), own.covariance[i, i]])
        if thresholds:
            sd = answer_sd((values[thresholds] - own.means[i]) / own.implied.sds[i])
            # The link gives the latent response its unit too. Its intercept is the thresholds'
            # common shift: minus their mean.
            change *= residual_sd / np.sqrt(own.implied.s[i, i])
            change = np.insert(change, k, -change[k:].mean(axis=0), axis=0)
        linked = change @ values[used]
        variances = np.vecdot(change @ covariance[np.ix_(numbers[used], numbers[used])], change)
        slopes = np.zeros(len(model.factors))
        slopes[factors] = linked[:k]
        curve = ItemCurve(0 if thresholds else linked[k], slopes, linked[k + 1 :], residual_sd)
        named = [rows[place] for place in loadings + thresholds]
        named.insert(k, Parameter(item, "~1", ""))
        items[item] = LinkedItem(named, linked, np.sqrt(variances), curve, sd)
    return items


def estimates_by_group(
    groups: dict[str, dict[str, LinkedItem]], freed: Collection[Parameter]
) -> pd.DataFrame:
    """Tabulate the linked estimates with their 95% intervals."""
    cells, z = {p.cell for p in freed}, ndtri(0.975)
    rows = [
        (
            name,
            group,
            KINDS[p.op],
            est,
            est - z * se,
            est + z * se,
            p.cell in cells,
            free_text(*p[:3]),
        )
        for group, items in groups.items()
        for name, item in items.items()
        for p, est, se in zip(item.parameters, item.values, item.ses, strict=True)
    ]
    return pd.DataFrame(rows, columns=BY_GROUP)


def item_effects(groups: dict[str, dict[str, LinkedItem]], link: Cfa) -> pd.DataFrame:
    """Tabulate each item's d_MACS in each later group, against the first."""
    (_, reference), *others = groups.items()
    first, *later = link.fitted.groups
    p, rows = len(reference), []
    for name, base in reference.items():
        for (group, items), estimate in zip(others, later, strict=True):
            focal = items[name]
            sd = np.average([base.sd, focal.sd], weights=[first.n - 1, estimate.n - 1])
            mean, covariance = estimate.means[p:], estimate.implied.c[p:, p:]
            rows.append((name, group, *d_macs(base.curve, focal.curve, mean, covariance, sd)))
    return pd.DataFrame(rows, columns=EFFECTS).set_index("item")
