"""Where a variational fit starts, and which way its factors point.

Every sign of the start comes from the correlations. Reversing an item then reverses its row of
the start, and so of every iteration, and changes nothing else.
"""

import numpy as np

from factorscope.core.linalg import Array, signs
from factorscope.core.variational.updates import Design, State

_ANCHOR, _OPEN, _VARIANCE = 0.8, 0.2, 0.16


def start(products: Array, design: Design) -> State:
    """Return the published start, with each loading's sign taken from Y'Y."""
    p = len(products)
    # With the published .2, many open cells outweigh the anchors and lead to poorer optima.
    sizes = _ANCHOR * design.anchor + min(_OPEN, 4 / p) * design.open
    loadings = sizes * _starting_signs(products, design.q)
    return State(loadings, _VARIANCE * design.free, np.ones(p), design.identity, 0.5, 0.5)


def _starting_signs(products: Array, q: Array) -> Array:
    """Sign each item by its covariance with the factor's keyed anchors, or by its own key."""
    result = np.empty(q.shape)
    anchored = (q == 1).any(axis=0)
    for k in np.flatnonzero(anchored):
        anchors = np.flatnonzero(q[:, k] == 1)
        keys = item_keys(products[anchors[:, None], anchors])
        result[:, k] = signs(products[:, anchors] @ keys)
        result[anchors, k] = keys
    if not anchored.all():
        result[:, ~anchored] = item_keys(products)[:, None]
    return result


def item_keys(covariance: Array) -> Array:
    """Return signs that make the strongest covariances positive; the first item's is 1.

    The signs spread along the maximum spanning tree of |covariance| (Prim 1957), so the items of
    a scale agree with each other even where the scales are unrelated.
    """
    keys = np.zeros(len(covariance))
    keys[0] = 1
    link = covariance[0].copy()  # Each item's strongest covariance with a keyed item.
    for _ in range(len(keys) - 1):
        item = np.where(keys == 0, np.abs(link), -1).argmax()
        keys[item] = -1 if link[item] < 0 else 1
        offered = keys[item] * covariance[item]
        link = np.where(np.abs(offered) > np.abs(link), offered, link)
    return keys


def orientation(loadings: Array, q: Array) -> Array:
    """Return the signs that point each factor the way of its anchors, or else of all items.

    A general factor, on which every item is free, follows the other factors' anchors.
    """
    markers = q == 1
    general = markers.all(axis=0)
    markers[:, general] = markers[:, ~general].any(axis=1, keepdims=True)
    markers[:, ~markers.any(axis=0)] = True
    return signs((loadings * markers).sum(axis=0))
