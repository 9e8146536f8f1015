"""Keyed mean scores, for the people in the data and for new ones."""

import numpy as np
import pandas as pd

from factorscope.analyses.preparation import refuse_stray_codes
from factorscope.analyses.scale_fit import keyed, mean_scores
from factorscope.analyses.scale_keys import Keys, Pairs, records_reversals, reversed_items
from factorscope.analyses.scoring import new_responses
from factorscope.core.linalg import Array
from factorscope.data.dataset import Dataset
from factorscope.data.declared_codes import is_code
from factorscope.data.source import DataLike
from factorscope.errors import DataError, FactorscopeWarning, listing


class Scorer:
    """Applies keys, with the answer limits of one data set."""

    def __init__(self, data: Dataset, keys: Keys) -> None:
        self._data, self._keys = data, keys
        self.items = pd.Index(dict.fromkeys(item for _, pairs in keys for item, _ in pairs))
        for block in data.unconfirmed:
            if self.items.isin(block.columns).any():
                raise DataError(
                    f"The order of the answers in {block.name} is not certain. Confirm it in the "
                    f"Data panel, or pass scale={ {block.name: list(block.words)}!r} to fs.read, "
                    "lowest first."
                )
        self.values = data.responses[self.items].to_numpy()
        if (unanswered := np.isnan(self.values).all(axis=0)).any():
            raise DataError(f"Nobody answered {listing(self.items[unanswered])}. Drop these items.")
        if data.missing_codes is None:
            refuse_stray_codes(self.values, self.items.tolist())
        known = data.items
        self._limits = np.array([known[item].limits for item in self.items], dtype=float)
        self._is_rating = np.array([bool(known[item].categories) for item in self.items])

    def limits(self, pairs: Pairs) -> Array:
        """Return the lowest and highest possible answer to each of a scale's items."""
        return self._limits[self._places(pairs)]

    def mixes_ranges(self, pairs: Pairs) -> bool:
        """Say whether a scale's ratings run between different limits."""
        places = self._places(pairs)
        return len(np.unique(self._limits[places[self._is_rating[places]]], axis=0)) > 1

    def answers(self, pairs: Pairs, values: Array) -> Array:
        """Return one scale's keyed answers, from the answers to all `items`."""
        signs = np.array([sign for _, sign in pairs])
        return keyed(values[:, self._places(pairs)], signs, self.limits(pairs))

    def scores(self, values: Array, index: pd.Index) -> pd.DataFrame:
        """Return every scale's scores, from the answers to all `items`."""
        columns = {scale: mean_scores(self.answers(pairs, values)) for scale, pairs in self._keys}
        return pd.DataFrame(columns, index)

    def predict(self, new: DataLike) -> tuple[pd.DataFrame, list[Warning]]:
        """Return new people's scores, and any reasons to doubt them."""
        data, cautions = self._data, []
        if isinstance(new, np.ndarray) and new.shape[1:] == (len(data.labels),):
            new = pd.DataFrame(new, columns=list(data.labels))  # Not in the keys' order.
        frame = new_responses(new, self.items)
        values = frame.to_numpy()
        if getattr(new, "missing_codes", None) is None:
            if data.missing_codes:
                codes = is_code(frame, data.missing_codes, data.real_answers or ())
                values = np.where(codes & self._may_be_code(values), np.nan, values)
            refuse_stray_codes(values, self.items.tolist())
        differ = self.items.isin(reversed_items(data) ^ reversed_items(new))
        if records_reversals(data) and records_reversals(new):
            values = keyed(values, np.where(differ, -1, 1), self._limits)
        elif differ.any():
            cautions.append(
                f"Only one of the two tables records {listing(self.items[differ])} as reversed. "
                "They are taken to be coded alike; if not, reverse those items with fs.recode."
            )
        if (outside := self._is_outside(values).any(axis=0) & self._is_rating).any():
            cautions.append(
                f"Some answers to {listing(self.items[outside])} lie outside the range in the "
                "scales' data. Check that both are coded alike."
            )
        return self.scores(values, frame.index), [FactorscopeWarning(text) for text in cautions]

    def _may_be_code(self, values: Array) -> Array:
        """A reversed answer may have taken a code's value."""
        return self._is_outside(values) | ~self.items.isin(reversed_items(self._data))

    def _is_outside(self, values: Array) -> Array:
        return (values < self._limits[:, 0]) | (values > self._limits[:, 1])

    def _places(self, pairs: Pairs) -> Array:
        return np.array([self.items.get_loc(item) for item, _ in pairs])
