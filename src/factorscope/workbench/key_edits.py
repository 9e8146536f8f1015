"""Changes to a scoring key. Each returns a new key."""

from collections.abc import Container
from typing import Any

from factorscope.analyses.scale_keys import Keys, Pairs, reversed_items
from factorscope.data.source import Source
from factorscope.errors import DataError


def check_key(name: str, value: Any) -> Keys:
    keys = tuple((scale, tuple((item, sign) for item, sign in pairs)) for scale, pairs in value)
    for scale, pairs in keys:
        are_pairs = all(isinstance(item, str) and sign in (1, -1) for item, sign in pairs)
        if not (isinstance(scale, str) and are_pairs):
            raise DataError(f"{name} must give each scale its items, each with 1 or -1.")
    return keys


def across_reversal(keys: Keys, data: Source) -> Keys:
    """Turn signs for the answers as given into signs for the data as recoded, or back."""
    turned = reversed_items(data)
    return tuple(
        (scale, tuple((item, -sign if item in turned else sign) for item, sign in pairs))
        for scale, pairs in keys
    )


def only(keys: Keys, items: Container[str]) -> Keys:
    """Keep these items, and the scales that have any of them."""
    kept = [(scale, tuple(pair for pair in pairs if pair[0] in items)) for scale, pairs in keys]
    return tuple((scale, pairs) for scale, pairs in kept if pairs)


def items_of(keys: Keys) -> list[str]:
    return list(dict.fromkeys(item for _, pairs in keys for item, _ in pairs))


def renamed(keys: Keys, full: Keys, proposed: Keys) -> Keys:
    """Give each scale the name and pole of the proposed scale that its full key equals."""
    matches = {
        frozenset(_times(pairs, pole)): (name, pole) for name, pairs in proposed for pole in (1, -1)
    }
    found = {scale: matches.get(frozenset(pairs)) for scale, pairs in full}
    result = []
    for scale, pairs in keys:
        name, pole = found.get(scale) or (scale, 1)
        result.append((name, _times(pairs, pole)))
    return tuple(result) if len(dict(result)) == len(result) else keys


def _times(pairs: Pairs, pole: int) -> Pairs:
    return tuple((item, pole * sign) for item, sign in pairs)
