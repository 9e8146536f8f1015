"""What all panels share: the data, the correlations, the tree's depth, and the selection."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from factorscope.analyses.defaults import POLYCHORIC_REASON, default_cor
from factorscope.analyses.hierarchy import ROTATIONS, Hierarchy, HierarchySpec
from factorscope.analyses.options import Cor, Method, ModelMissing
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.sample import CORRELATIONS, METHODS, MISSING
from factorscope.analyses.spec import Computer, Spec
from factorscope.data.correlations import Correlations
from factorscope.data.dataset import Dataset
from factorscope.data.source import DataLike, Source, as_source
from factorscope.errors import DataError, check_whole
from factorscope.reading.recoding import IdLike
from factorscope.workbench.data_file import DataFile, file_behind
from factorscope.workbench.part import Part, action, reads, writes
from factorscope.workbench.parts import depth
from factorscope.workbench.parts.factors import Factors
from factorscope.workbench.recipe import (
    RECODING,
    Codes,
    Orders,
    applied,
    check_codes,
    check_id,
    check_orders,
    fitting,
    text_codes,
)
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import (
    MAX_SEED,
    Setting,
    check_factor,
    check_levels,
    check_texts,
    choice_setting,
    count_setting,
    depth_setting,
    level_of,
)


def _source_setting(help: str) -> Setting[Source]:
    unset: Any = None  # Only until the session has opened its data.
    return Setting(unset, lambda _, value: as_source(value), help, stored=False)


class Shared(Part):
    """`k_range`, `method` and `cor` are automatic while they are None."""

    original = _source_setting("The data as they were given, before any recoding.")
    data = _source_setting("The responses or the matrix.")
    items: Setting[tuple[str, ...] | None] = Setting(
        None, check_texts, "The columns to analyse; None keeps those of the data."
    )
    reverse: Setting[tuple[str, ...] | None] = Setting(None, check_texts, "Items to reverse.")
    missing_codes: Setting[Codes | None] = Setting(
        None, check_codes, "Numbers or texts that mean no answer."
    )
    id: Setting[IdLike | None] = Setting(
        None, check_id, "The column that says who each row is; False for row numbers."
    )
    scale: Setting[Orders | None] = Setting(
        None, check_orders, "By block, its answer words from the lowest up."
    )
    rest_is_real: Setting[bool | None] = Setting(
        None, lambda _, flag: bool(flag), "Beside codes that are texts, every number is an answer."
    )
    sample_size: Setting[int | None] = Setting(
        None, lambda name, n: check_whole(name, n, 3), "The sample size of a correlation matrix."
    )
    file: Setting[DataFile | None] = Setting(
        None, lambda _, file: file, "The file behind the data, if there is one.", stored=False
    )
    k_range: Setting[tuple[int, int] | None] = Setting(
        None, check_levels, "The numbers of factors to show, shallowest to deepest."
    )
    k_max = depth_setting("The deepest level that the automatic depth tries.")
    method = choice_setting(None, METHODS, "Automatic: a tree of components, loadings by minres.")
    rotation = choice_setting("varimax", ROTATIONS, "How each level is rotated.")
    cor = choice_setting(None, CORRELATIONS, "Automatic: polychoric for up to four categories.")
    missing = choice_setting(
        "pairwise", MISSING, "Use all rows that hold a pair, complete rows only, or FIML."
    )
    seed = count_setting(0, "The same seed gives the same random draws.", 0, MAX_SEED)
    n_boot = count_setting(500, "How many times the rows are resampled.")
    selected: Setting[str | None] = Setting(
        None, check_factor, "The factor whose details are shown."
    )

    # The data

    @writes("data")
    def open(self, data: DataLike) -> None:
        """Analyse other data, without the recoding of the last."""
        self._use(file_behind(data), as_source(data), dict.fromkeys(RECODING))

    def open_file(self, file: DataFile) -> None:
        """Analyse another file. Its missing codes become the setting, which can be edited."""
        codes = file.options.get("missing_codes")
        file = file.having(missing_codes=None)
        original = as_source(file.read(text_codes(codes)))
        self._use(file, original, dict.fromkeys(RECODING) | {"missing_codes": codes})

    @action
    def read_again(self, **options: Any) -> None:
        """Read the file with another `sheet` or `encoding`, keeping the choices that fit."""
        if self.file is None:
            raise DataError("These data did not come straight from a file.")
        file = self.file.having(**options)
        original = as_source(file.read(text_codes(self.missing_codes)))
        self._use(file, original, fitting(self._recipe, self.original, original))

    @writes("original")
    def _open_original(self, data: DataLike) -> None:
        self.open(data)

    @action
    def recode(self, **changes: Any) -> None:
        """Change several of the settings that recode the data; on an error, nothing changes."""
        given = self._recipe | changes
        recipe = {name: getattr(Shared, name).checked(value) for name, value in given.items()}
        original, texts = self.original, text_codes(recipe["missing_codes"])
        if texts != text_codes(self.missing_codes):
            if self.file is None:
                raise DataError(
                    f"These data hold numbers only, so {texts[0]!r} cannot be a missing code."
                )
            original = as_source(self.file.read(texts))
        self._use(self.file, original, recipe)

    @property
    def _recipe(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in RECODING}

    @writes("items")
    def _set_items(self, items: Iterable[str] | None) -> None:
        self.recode(items=items)

    @writes("reverse")
    def _set_reverse(self, items: Iterable[str] | None) -> None:
        self.recode(reverse=items)

    @writes("missing_codes")
    def _set_missing_codes(self, codes: Iterable[float | str] | None) -> None:
        self.recode(missing_codes=codes)

    @writes("id")
    def _set_id(self, column: IdLike | None) -> None:
        self.recode(id=column)

    @writes("scale")
    def _set_scale(self, orders: Mapping[str, Iterable[str]] | None) -> None:
        self.recode(scale=orders)

    @writes("rest_is_real")
    def _set_rest_is_real(self, flag: bool | None) -> None:
        self.recode(rest_is_real=flag)

    @writes("sample_size")
    def _set_sample_size(self, n_obs: int | None) -> None:
        self.recode(sample_size=n_obs)

    def _use(self, file: DataFile | None, original: Source, recipe: Mapping[str, object]) -> None:
        data = applied(recipe, original)
        with self.session.together():
            self.file, self.original = file, original
            self._replace_data(data, recipe)

    def _replace_data(self, data: Source, recipe: Mapping[str, object]) -> None:
        before, self.data = self.data, data
        for name, value in recipe.items():
            setattr(self, name, value)
        if before is not None and data is not before:
            kept = data.labels.keys() & before.labels.keys()
            self.session.data_changed(same_items=2 * len(kept) >= len(data.labels))

    def data_changed(self, same_items: bool) -> None:
        if not same_items:
            self.selected = None
        if self.k_range:
            self.k_range = [min(k, max(len(self.data.labels), 1)) for k in self.k_range]

    @property
    def has_rows(self) -> bool:
        return isinstance(self.data, Dataset)

    @property
    def group_counts(self) -> dict[str, int]:
        """The number of distinct values in each non-item column."""
        data = self.data
        return self.session.runner.cache(_GroupCounts(data)) if isinstance(data, Dataset) else {}

    def column_or_none(self, name: str | None) -> str | None:
        """Return a non-item column's name if the data have it."""
        return name if isinstance(self.data, Dataset) and name in self.data.extra else None

    # The correlations

    @property
    def sample(self) -> SampleSpec:
        if isinstance(self.data, Correlations):
            return SampleSpec(self.data)
        cor = self.cor or self.session.runner.cache(_AutomaticCor(self.data, self.missing))
        return SampleSpec(self.data, cor, self.missing)

    @reads("cor")
    def cor_in_force(self, read: Reader) -> Cor:
        return self.cor or self.sample.cor

    @property
    def model_missing(self) -> ModelMissing:
        """What `missing` means to a likelihood, which has no pairwise form."""
        return "listwise" if self.sample.missing == "listwise" else "fiml"

    @property
    def cor_reason(self) -> str:
        """Why the correlations are not Pearson's, unless the user chose them."""
        if self.cor is None and self.sample.cor == "polychoric":
            return f"Correlations are polychoric, because {POLYCHORIC_REASON}."
        return ""

    # The tree

    @property
    def frame(self) -> HierarchySpec:
        """All that decides which factor has which id. Depth does not, so it is 1 here."""
        return HierarchySpec(self.sample, 1, self.method or "pca", self.rotation)

    def tree_spec(self, k_max: int) -> HierarchySpec:
        """The hierarchy without names, so that naming a factor refits nothing."""
        return replace(self.frame, k_max=k_max)

    @reads("method")
    def method_in_force(self, read: Reader) -> Method:
        return self.frame.method

    @reads("k_range")
    def levels(self, read: Reader) -> tuple[int, int]:
        """The shallowest and the deepest level in force."""
        return self.k_range or (1, depth.automatic_depth(self.session, read))

    @reads("depth_reason")
    def depth_reason(self, read: Reader) -> str:
        """Why the automatic depth is what it is; nothing if the user had a say in it."""
        return "" if self.k_range or self.k_max else depth.depth_reason(self.session, read)

    @reads("level")
    def level(self, read: Reader) -> int:
        """The level of the selected factor; without one in range, the deepest."""
        deepest = self.levels(read)[1]
        return min(level_of(self.selected), deepest) if self.selected else deepest

    @writes("level")
    def _set_level(self, k: int) -> None:
        read = self.session.waiting
        if check_whole("level", k, 1, self.levels(read)[1]) != self.level(read):
            self.selected = f"m{k}f1"

    @reads("hierarchy")
    def hierarchy(self, read: Reader) -> Hierarchy:
        """The hierarchy down to the end of `k_range`, with the names and flips."""
        return self.named(self.plain_hierarchy(read), read)

    def plain_hierarchy(self, read: Reader) -> Hierarchy:
        """The hierarchy as fitted."""
        return read.result(self.tree_spec(self.levels(read)[1]))

    def named(self, fitted: Hierarchy, read: Reader) -> Hierarchy:
        """Give a hierarchy the names and flips of those factors that it has."""
        self.session.follow_selection(read)
        return self.session.part(Factors).applied(fitted, read)

    def factor_titles(self, read: Reader) -> dict[str, str]:
        """Each factor's id, followed by its name if it has one."""
        hierarchy = self.hierarchy(read)
        return {f: f"{f} {hierarchy.names.get(f, '')}".strip() for f in hierarchy.factors}

    def choices(self, read: Reader, titles: Collection[str]) -> list[str]:
        """Say what was chosen for the user in the findings of these panels."""
        reasons = [self.cor_reason]
        if "Hierarchy" in titles:
            self.hierarchy(read)  # Without it there is nothing to export, so its error stands.
            reasons.insert(0, self.depth_reason(read))
        return [reason for reason in reasons if reason]


@dataclass(frozen=True)
class _AutomaticCor(Spec[Cor]):
    data: Source
    missing: str

    def compute(self, computer: Computer) -> Cor:
        return default_cor(self.data, self.missing)


@dataclass(frozen=True)
class _GroupCounts(Spec[dict[str, int]]):
    data: Dataset

    def compute(self, computer: Computer) -> dict[str, int]:
        return {name: n for name, n in self.data.extra.nunique().items() if isinstance(name, str)}
