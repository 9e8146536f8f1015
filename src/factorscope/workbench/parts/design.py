"""The settings and results of the Design panel: a Q matrix and its variational fits."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import traitlets

from factorscope.analyses.hierarchy import MAX_LEVELS
from factorscope.analyses.pefa import Pefa, PefaSpec
from factorscope.analyses.result import Result
from factorscope.analyses.sample import MAX_ITEMS
from factorscope.analyses.spec import Computer, Spec
from factorscope.analyses.vbfa import Vbfa
from factorscope.analyses.vbfa_fit import Tuning, VbfaSpec
from factorscope.errors import DataError
from factorscope.export.findings import Finding
from factorscope.models.codes import Codes
from factorscope.models.designs import QLike, as_design, checked_qe, q_from_loadings, q_from_scores
from factorscope.workbench.part import PanelPart, Values, action, reads, writes
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.parts.factors import Factors
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import (
    Setting,
    check_levels,
    check_texts,
    choice_setting,
    flag_setting,
    share_setting,
)

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel

STRUCTURES = ("oblique", "orthogonal", "bifactor")
_MORE_FACTORS = 3
_SAME_FACTOR = 0.7  # Congruence; lenient, since the tree is orthogonal and the design may not be.


def check_codes(name: str, value: Any) -> Codes:
    """Take a table, or its items, columns and cells. A sweep's table may have no columns."""
    if not isinstance(value, pd.DataFrame):
        items, columns, cells = value
        if not columns:
            return Codes(tuple(items), (), ((),) * len(items))
        value = pd.DataFrame(list(cells), list(items), list(columns))
    return Codes.of(as_design(value, None))


def check_tuning(name: str, value: Tuning | Mapping[str, Any]) -> Tuning:
    return value if isinstance(value, Tuning) else Tuning(**value)


class DesignPart(PanelPart):
    title = "Design"

    structure = choice_setting(
        "oblique", STRUCTURES, "Correlated, uncorrelated, or beside a general factor."
    )
    ld = flag_setting("Let pairs of items go together beyond what the factors explain.")
    sweep = flag_setting("Also fit this design with up to three more factors.")
    sweep_range: Setting[tuple[int, int] | None] = Setting(
        None, partial(check_levels, most=MAX_ITEMS), "The fewest and most factors of the sweep."
    )
    tuning = Setting(
        Tuning(),
        check_tuning,
        "The priors and limits of the variational fit.",
        to_json=Tuning.changes,
    )
    pip_threshold = share_setting(
        0.5, "Keep a loading whose posterior inclusion probability (PIP) is at least this."
    )
    soft_anchor = share_setting(
        0.8,
        "Refill the grid: free the cells with at least this membership, which by default is a "
        "loading as a share of its factor's largest.",
    )
    soft_exclude = share_setting(
        0.2, "Refill the grid: fix the cells with less membership at zero."
    )
    q_scores: Setting[pd.DataFrame | None] = Setting(
        None,
        lambda _, table: pd.DataFrame(table, copy=True),
        "Graded membership; by default, from the selected level.",
        to_json=lambda table: json.loads(table.to_json(orient="split", double_precision=15)),
        from_json=lambda stored: pd.DataFrame(**stored),
    )
    q_codes: Setting[Codes | None] = Setting(
        None, check_codes, "The Q matrix; None follows the level."
    )
    qe_codes: Setting[Codes | None] = Setting(None, check_codes, "The codes of the residual pairs.")
    q_flip: Setting[tuple[str, ...]] = Setting(
        (), check_texts, "Factors that point against their anchors, unless the tree has them."
    )

    @property
    def _items(self) -> list[str]:
        return list(self.shared.data.labels)

    def _level_loadings(self, read: Reader) -> pd.DataFrame:
        return self.shared.hierarchy(read).level_loadings(self.shared.level(read))

    @reads("q")
    def q(self, read: Reader) -> pd.DataFrame:
        """The Q matrix. Until it is set or edited, it is proposed from the selected level."""
        if self.q_codes is None:
            return q_from_loadings(self._level_loadings(read))
        table = self.q_codes.table().reindex(self._items, fill_value=-1)
        if self.q_codes.columns:
            return self._with_tree_names(table, read)
        fewest = self.sweep_range[0] if self.sweep_range else 1
        return table.assign(**{f"F{j + 1}": -1 for j in range(fewest)})

    def _tree_factors(self, columns: pd.Index, read: Reader) -> dict[str, tuple[str, pd.Series]]:
        """For each column that is called like a factor of the tree: its name and its loadings."""
        names = {mark.name for mark in self.session.part(Factors).marks}
        if not any(column in names or re.fullmatch(r"m\d+f\d+", column) for column in columns):
            return {}  # A design of the user's own need not wait for the tree.
        try:
            tree = self.shared.hierarchy(read)
        except DataError:
            return {}
        level = tree.level_loadings(min(len(columns), tree.k_max))
        found = {tree.name(f): (tree.name(f), tree.loadings[f]) for f in tree.factors}
        found |= {f: (tree.name(f), tree.loadings[f]) for f in tree.factors}
        found |= {name: (name, level[name]) for name in level}  # Levels may share a name.
        return {column: found[column] for column in columns if column in found}

    def _with_tree_names(self, q: pd.DataFrame, read: Reader) -> pd.DataFrame:
        """Replace an id by its name in the tree, if the anchors still mark that factor."""
        names = {}
        for column, (name, loadings) in self._tree_factors(q.columns, read).items():
            size = loadings.abs()
            if size[q[column] == 1].mean() >= _SAME_FACTOR * size.max():
                names[column] = name
        named = q.rename(columns=names)
        return named if named.columns.is_unique else q

    @writes("q")
    def _set_q(self, table: QLike | None) -> None:
        self.q_codes = None if table is None else as_design(table, self._items)

    @reads("qe")
    def qe(self, read: Reader) -> pd.DataFrame:
        """The codes of the residual pairs, which apply if `ld` is on."""
        table = pd.DataFrame() if self.qe_codes is None else self.qe_codes.table()
        return table.reindex(index=self._items, columns=self._items, fill_value=-1).astype(int)

    @writes("qe")
    def _set_qe(self, table: QLike | None) -> None:
        self.qe_codes = None if table is None else checked_qe(table, self._items)

    @action
    def propose_q(self) -> None:
        """Go back to the Q matrix that the selected level suggests."""
        with self.session.together():
            self.q_codes, self.q_flip = None, ()

    @traitlets.observe("soft_anchor", "soft_exclude", "q_scores")
    def _refill(self, change: traitlets.Bunch) -> None:
        if change.new is None or self.session.is_loading:
            return
        scores = self.q_scores
        if scores is None:
            size = self._level_loadings(self.session.waiting).abs()
            scores = size / size.max()
        self._set_q(
            q_from_scores(scores, self.soft_anchor, min(self.soft_exclude, self.soft_anchor))
        )

    def spec(self, read: Reader) -> VbfaSpec:
        """The design in force."""
        return VbfaSpec(
            self.shared.data,
            Codes.of(self.q(read)),
            self.shared.model_missing,
            orthogonal=self.structure == "orthogonal",
            bifactor=self.structure == "bifactor",
            ld=self.ld,
            qe=Codes.of(self.qe(read)) if self.ld and self.qe_codes else None,
            tuning=self.tuning,
        )

    @reads("vbfa")
    def vbfa(self, read: Reader) -> Vbfa:
        """The variational fit of the design. A factor of the tree has the tree's sign."""
        fit = read.result(self.spec(read))
        columns = pd.Index(fit.spec.q.columns)
        is_flipped = {column: column in self.q_flip for column in columns}
        for column, (_, theirs) in self._tree_factors(columns, read).items():
            own = fit.loadings[column]
            if abs(own @ theirs) > _SAME_FACTOR * np.linalg.norm(own) * np.linalg.norm(theirs):
                is_flipped[column] = own @ theirs < 0
        flip = tuple(column for column in columns if is_flipped[column])
        return Computer(fit)(replace(fit.spec, flip=flip))

    @reads("pefa")
    def pefa(self, read: Reader) -> Pefa:
        """The design with more factors, as far as they have been fitted."""
        design = self.spec(read)
        k = len(design.q.columns)
        fewest, most = self.sweep_range or (k, min(k + _MORE_FACTORS, len(design.q.items) - 1))
        if self.q_codes and not self.q_codes.columns:
            design = replace(design, q=Codes.of(design.q.table().iloc[:, :0]))
        return read.so_far(PefaSpec(design, max(fewest, k), max(most, k)))

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        if asked or self.is_changed:
            yield Finding(self.vbfa(read), {"tau": self.pip_threshold})
        if self.sweep:
            yield Finding(self.pefa(read))

    def scored(self, read: Reader) -> Result:
        return self.vbfa(read)

    def data_changed(self, same_items: bool) -> None:
        if not same_items:
            self.q_codes = self.qe_codes = self.q_scores = self.sweep_range = None
            self.q_flip = ()

    def factors_renamed(self, titles: Mapping[str, str]) -> None:
        if self.q_codes is None or not titles.keys() & set(self.q_codes.columns):
            return
        table = self.q_codes.table().rename(columns=titles)
        if table.columns.is_unique:
            self.q_codes = Codes.of(table)
            self.q_flip = [titles.get(column, column) for column in self.q_flip]

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        sweep: Values = {}
        if isinstance(spec, PefaSpec):
            sweep = {"sweep": True, "sweep_range": (spec.k_min, spec.k_max)}
            spec = spec.design
        if not isinstance(spec, VbfaSpec):
            return None
        structure = "orthogonal" if spec.orthogonal else "oblique"
        own = {
            "k_range": (1, min(max(len(spec.q.columns), 1), MAX_LEVELS)),
            "q_codes": spec.q,
            "structure": "bifactor" if spec.bifactor else structure,
            "ld": spec.ld,
            "qe_codes": spec.qe,
            "q_flip": spec.flip,
            "tuning": spec.tuning,
        }
        return shared_settings.of_sample(spec.sample) | own | sweep

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.design import DesignPanel

        return DesignPanel(self)
