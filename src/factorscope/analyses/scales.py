"""Keyed scales: their reliability, their items and their scores."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.analyses.scale_fit import ScaleFit
from factorscope.analyses.scale_key_files import COLUMNS, REVERSED, write_key
from factorscope.analyses.scale_keys import (
    Fit,
    Keys,
    KeysLike,
    as_dict,
    as_keys,
    check_keys,
    propose_keys,
    reversed_items,
)
from factorscope.analyses.scale_scores import Scorer
from factorscope.analyses.spec import Computer, Spec, Steps
from factorscope.core.correlation.contingency import MAX_CATEGORIES
from factorscope.core.exploratory.extraction import MIN_UNIQUENESS
from factorscope.core.linalg import Array
from factorscope.core.reliability import FEWEST_FOR_OMEGA, feldt_interval
from factorscope.core.resampling import bootstrap
from factorscope.core.summaries import quantiles
from factorscope.data.copies import cached_copy
from factorscope.data.dataset import Dataset
from factorscope.data.source import DataLike, Source, as_source
from factorscope.errors import (
    DataError,
    FactorscopeWarning,
    HeywoodWarning,
    check_choice,
    check_whole,
    listing,
    plural,
    warn_all,
)
from factorscope.execution.replicates import MAX_REPLICATES, Replicates, failure_caution
from factorscope.execution.threads import one_blas_thread
from factorscope.text import decimal

N_BOOT = 500
CONF = 0.95
ADEQUATE = 0.7  # The customary least reliability for research (Nunnally 1978).


@dataclass(frozen=True)
class ScalesSpec(Spec["Scales"]):
    verb: ClassVar[str] = "scales"

    data: Source
    keys: Keys
    n_boot: int = N_BOOT
    seed: int = 0
    ordinal: bool = False

    def __post_init__(self) -> None:
        check_keys(self.keys, need_responses(self.data))
        check_whole("n_boot", self.n_boot, 0, MAX_REPLICATES)
        check_whole("seed", self.seed, 0)
        check_choice("ordinal", self.ordinal, (True, False))

    @property
    def sample(self) -> SampleSpec:
        return SampleSpec(self.data)

    def arguments(self) -> dict[str, object]:
        return super().arguments() | {"keys": as_dict(self.keys)}

    def steps(self, computer: Computer) -> Steps["Scales"]:
        data = need_responses(self.data)
        scorer, fits = Scorer(data, self.keys), {}
        with one_blas_thread():
            for scale, pairs in self.keys:
                answers, items = scorer.answers(pairs, scorer.values), [item for item, _ in pairs]
                fits[scale] = ScaleFit(answers, items, scorer.limits(pairs), self.ordinal)
        result = Scales(self, data, scorer, fits, np.empty((0, len(fits))))
        yield (0 if self.n_boot else 1), result
        if not self.n_boot:
            return
        n, longest = len(scorer.values), max(len(pairs) for _, pairs in self.keys)
        resamples = Replicates(
            partial(_resampled_omegas, list(fits.values()), n, self.seed),
            cells=3 * n + (400 if self.ordinal else 24) * longest**2,
            largest_chunk=50 if self.ordinal else 250,
            kept=len(fits),
            setting="n_boot",
        )
        for share, draws in computer.draw(resamples, self.n_boot, "Resamples"):
            yield share, replace(result, draws=draws)


def _resampled_omegas(fits: list[ScaleFit], n_rows: int, seed: int, which: range) -> Array:
    weights = bootstrap(n_rows, seed, which)
    return np.column_stack([fit.resampled_omega(weights) for fit in fits])


def need_responses(data: Source) -> Dataset:
    """Refuse data without respondents."""
    if not isinstance(data, Dataset):
        raise DataError("Scales need responses, not a correlation matrix or embeddings.")
    return data


@dataclass(frozen=True, eq=False, repr=False)
class Scales(Result):
    """Scales scored by a key. Every statistic is of the items after keying."""

    spec: ScalesSpec
    data: Dataset
    scorer: Scorer
    _fits: dict[str, ScaleFit]
    draws: Array  # (resamples, scales) of omega; NaN where a resample could not be fitted.
    key_notes: tuple[str, ...] = ()  # About the items that a fit's loadings left in doubt.

    @property
    def keys(self) -> dict[str, list[str]]:
        """Each scale's items; "-" marks a reversed one."""
        return as_dict(self.spec.keys)

    @property
    def n_boot(self) -> int:
        return len(self.draws)

    @cached_property
    def sample(self) -> Sample:
        """The data as other results describe them. Each scale has its own rows and matrix."""
        n_answering = int((~np.isnan(self.scorer.values)).any(axis=1).sum())
        return Sample(self.data, "pearson", "pairwise", None, n_answering)

    @cached_copy
    def summary(self) -> pd.DataFrame:
        """Per scale: alpha and omega with 95% intervals, and `floor` and `ceiling` shares."""
        omega_limits = np.full((2, len(self._names)), np.nan)
        if self.n_boot:
            omega_limits = quantiles(self.draws.T, (1 - CONF) / 2, (1 + CONF) / 2)
        rows = []
        for (_, fit), (omega_lo, omega_hi) in zip(self._scales, omega_limits.T, strict=True):
            alpha_lo, alpha_hi = feldt_interval(fit.alpha, fit.n, len(fit.items), CONF)
            rows.append(
                {"n_items": len(fit.items), "n": fit.n}
                | {"alpha": fit.alpha, "alpha_lo": alpha_lo, "alpha_hi": alpha_hi}
                | {"omega": fit.omega, "omega_lo": omega_lo, "omega_hi": omega_hi}
                | {"floor": fit.floor, "ceiling": fit.ceiling}
            )
        return pd.DataFrame(rows, self._names)

    @cached_copy
    def items(self) -> pd.DataFrame:
        """Per item of each scale: its key, mean, SD, item-rest r, and both indices without it."""
        fits = [fit for _, fit in self._scales]
        return self.key_table[COLUMNS].assign(
            mean=np.concatenate([fit.means for fit in fits]),
            sd=np.concatenate([fit.sds for fit in fits]),
            item_rest_r=np.concatenate([fit.item_rest_r for fit in fits]),
            alpha_if_dropped=np.concatenate([fit.if_dropped[0] for fit in fits]),
            omega_if_dropped=np.concatenate([fit.if_dropped[1] for fit in fits]),
        )

    @cached_copy
    def scores(self) -> pd.DataFrame:
        """The mean keyed answer of everyone who answered at least half of a scale's items."""
        columns = {scale: fit.scores for scale, fit in self._scales}
        return pd.DataFrame(columns, self.data.responses.index)

    def predict(self, data: DataLike) -> pd.DataFrame:
        """Score new people, reversing items between the limits that they have here."""
        scores, cautions = self.scorer.predict(data)
        warn_all(cautions)
        return scores

    @cached_copy
    def correlations(self) -> pd.DataFrame:
        """The correlations of the scores, each pair over the people who have both."""
        return self.scores.corr()

    @cached_copy
    def disattenuated(self) -> pd.DataFrame:
        """The correlations divided by the root of both alphas; NaN for scales that share items."""
        alphas = np.array([fit.alpha if fit.alpha > 0 else np.nan for _, fit in self._scales])
        corrected = self.correlations / np.sqrt(np.outer(alphas, alphas))
        members = np.array([self.scorer.items.isin(fit.items) for _, fit in self._scales])
        return corrected.mask(members @ members.T).mask(np.eye(len(alphas), dtype=bool), 1.0)

    def short_form_r(self, full_keys: KeysLike | Keys) -> pd.Series:
        """Return each scale's correlation with the scale of the same name under other keys."""
        keys = full_keys if isinstance(full_keys, tuple) else as_keys(full_keys, self.data)
        check_keys(keys, self.data)
        scorer, short = Scorer(self.data, keys), self.scores.reset_index(drop=True)
        full = scorer.scores(scorer.values, short.index)
        with np.errstate(invalid="ignore", divide="ignore"):
            return short.corrwith(full).reindex(self._names).rename("short_form_r")

    @cached_copy
    def key_table(self) -> pd.DataFrame:
        """The key, as `save_key` writes it."""
        wording, is_reversed = self.data.labels, reversed_items(self.data)
        rows = [
            (scale, item, sign, wording[item], "yes" if item in is_reversed else "no")
            for scale, pairs in self.spec.keys
            for item, sign in pairs
        ]
        return pd.DataFrame(rows, columns=[*COLUMNS, "wording", REVERSED])

    def save_key(self, path: str | PathLike[str]) -> Path:
        """Save the key as CSV. `fs.scales(data, path)` reads it."""
        return write_key(self.key_table, path)

    @property
    def opposing(self) -> dict[str, list[str]]:
        """Per scale that has any, the items that correlate negatively with the rest."""
        found = {s: np.array(fit.items)[fit.item_rest_r < 0].tolist() for s, fit in self._scales}
        return {scale: items for scale, items in found.items() if items}

    @property
    def verdict(self) -> str:
        """How reliable the scales are, in a sentence or two."""
        alphas = self.summary["alpha"].dropna()
        if alphas.empty:
            return "Reliability needs at least two items whose sum varies."
        if len(alphas) == 1:
            text = f"Alpha of {alphas.index[0]} is {decimal(alphas.iloc[0])}."
        else:
            text = f"Alpha runs from {decimal(alphas.min())} to {decimal(alphas.max())}."
            if len(low := alphas.index[alphas.round(2) < ADEQUATE]):
                text += f" It is below {decimal(ADEQUATE)} for {listing(low, 4)}."
        if opposing := [item for items in self.opposing.values() for item in items]:
            text += f" Check the key of {listing(dict.fromkeys(opposing), 4)}."
        return text

    @property
    def cautions(self) -> list[Warning]:
        found: list[Warning] = []
        is_reversed, keys = reversed_items(self.data), dict(self.spec.keys)
        for scale, items in self.opposing.items():
            text = (
                f"In {scale}, these items correlate negatively with the rest: {listing(items)}. "
                "They were scored as keyed; check whether they should be reversed."
            )
            found.append(FactorscopeWarning(text))
        for scale, fit in self._scales:
            if twice := [item for item, sign in keys[scale] if sign < 0 and item in is_reversed]:
                text = f"The data already have {listing(twice)} reversed, and {scale} undoes that."
                found.append(FactorscopeWarning(text))
            if self.scorer.mixes_ranges(keys[scale]):
                text = f"The items of {scale} differ in range, so the wider ones weigh more."
                found.append(FactorscopeWarning(text))
            if (at_bound := fit.loadings**2 > 1 - 1.01 * MIN_UNIQUENESS).any():
                names = listing(np.array(fit.items)[at_bound])
                text = f"Omega of {scale} is doubtful: one factor leaves {names} no error variance."
                found.append(HeywoodWarning(text))
            if len(fit.items) >= FEWEST_FOR_OMEGA and np.isnan(fit.omega):
                found.append(FactorscopeWarning(f"{scale} has no omega: no one factor was found."))
        has_omega = [not np.isnan(fit.omega) for _, fit in self._scales]
        return found + failure_caution(self.draws[:, has_omega], "resample")

    @property
    def notes(self) -> list[str]:
        notes = list(self.key_notes)
        if short := [s for s, fit in self._scales if len(fit.items) < FEWEST_FOR_OMEGA]:
            notes.append(f"Alpha needs two items and omega three. Shorter: {listing(short)}.")
        if most := max(fit.n_left_out for _, fit in self._scales):
            notes.append(
                f"Reliability leaves out up to {plural(most, 'row')} per scale for missing answers."
            )
        if pairwise := [scale for scale, fit in self._scales if fit.is_pairwise]:
            notes.append(
                f"Over a tenth of the rows are incomplete in {listing(pairwise)}, so reliability "
                "uses each pair of items' own rows. It is for someone who answers every item."
            )
        uses = Counter(item for _, fit in self._scales for item in fit.items)
        if shared := [item for item, count in uses.items() if count > 1]:
            notes.append(
                f"In several scales: {listing(shared)}. Shared items inflate the scales' "
                "correlations, so those are not corrected for unreliability."
            )
        return [*notes, *super().notes]

    @property
    def _scales(self) -> list[tuple[str, ScaleFit]]:
        return list(self._fits.items())

    @property
    def _names(self) -> pd.Index:
        return pd.Index(list(self._fits), name="scale")

    def _heading(self) -> list[str]:
        kind = "; omega is for ordinal items" if self.spec.ordinal else ""
        counts = f"{plural(len(self._fits), 'scale')}, {plural(len(self.scorer.items), 'item')}"
        return [f"Scales: {counts}, N = {self.sample.n_obs:,}{kind}", self.verdict]

    def _table(self) -> pd.DataFrame:
        return self.summary


def scales(
    data: DataLike,
    keys: KeysLike,
    *,
    level: int | None = None,
    ordinal: bool | None = None,
    n_boot: int = N_BOOT,
    seed: int = 0,
) -> Scales:
    """Score scales by a key, and find how reliable they are.

    Parameters
    ----------
    data
        Responses: a DataFrame, a 2-D array or a `Dataset`.
    keys
        Each scale's items, with "-" before those to reverse; an `Efa`, `Cfa` or `Hierarchy` (see
        `propose_keys`); or a table or CSV file with the columns `scale`, `item` and `key`.
    level
        Of a hierarchy; by default the deepest.
    ordinal
        Whether omega is Green and Yang's for ordinal items. By default, only if `keys` is a
        polychoric or WLSMV fit.
    n_boot, seed
        The resamples for omega's interval; 0 leaves it out.

    Returns
    -------
    Scales
        Alpha and omega in `summary`, item statistics in `items`, and each person's `scores`.

    Examples
    --------
    >>> import factorscope as fs
    >>> fs.scales(fs.datasets.bfi(), {"E": ["-E1", "-E2", "E3", "E4", "E5"]}).verdict
    'Alpha of E is .76.'
    """
    source = need_responses(as_source(data))
    pairs = as_keys(keys, source, level)
    if ordinal is None:
        ordinal = isinstance(keys, Fit) and _is_ordinal(keys, source, pairs)
    result = Computer()(ScalesSpec(source, pairs, n_boot, seed, ordinal))
    if isinstance(keys, Fit):
        result = replace(result, key_notes=tuple(propose_keys(keys, level=level).notes))
    warn_all(result.cautions)
    return result


def _is_ordinal(fit: Fit, data: Dataset, keys: Keys) -> bool:
    """Say whether a fit took every keyed item as ordinal."""
    is_latent = fit.estimator == "wlsmv" if isinstance(fit, Cfa) else fit.sample.cor == "polychoric"
    counts = data.responses.nunique()
    few = all(counts.get(item, 0) <= MAX_CATEGORIES for _, pairs in keys for item, _ in pairs)
    return is_latent and few
