"""The outside variables that scores are related to, which Scales and Hierarchy both show."""

from factorscope.analyses.validation import MAX_FOLDS, FitSpec, ValidationSpec
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, check_whole
from factorscope.reading.identifiers import identifier_columns
from factorscope.workbench.part import Part, Values
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import MAX_SEED, Setting, check_texts, text_setting


class Outcomes(Part):
    outcomes: Setting[tuple[str, ...]] = Setting(
        (),
        lambda name, value: tuple(dict.fromkeys(check_texts(name, value))),
        "The columns, other than items, that the scores should predict.",
    )
    outcome = text_setting("Colour the tree by each factor's correlation with this outcome.")
    n_folds = Setting(
        10, lambda name, n: check_whole(name, n, 2, MAX_FOLDS), "The folds of the out-of-sample R²."
    )
    fold_seed: Setting[int | None] = Setting(
        None, lambda name, n: check_whole(name, n, 0, MAX_SEED), "The folds' own seed, if any."
    )

    @property
    def columns(self) -> list[str]:
        """The numeric or two-valued columns that are no items, and any others that were chosen."""
        data, usable = self.shared.data, []
        if isinstance(data, Dataset):
            counts, extra = self.shared.group_counts, data.extra
            ids = identifier_columns(extra)
            usable = [
                name
                for name, kind in extra.dtypes.items()
                if isinstance(name, str)
                and (counts[name] > 1 if kind.kind in "biuf" else counts[name] == 2)
                and name not in ids
                and name != extra.index.name
            ]
        return list(dict.fromkeys([*usable, *self.outcomes]))

    def tick(self, name: str, on: bool) -> None:
        """Add an outcome or take it away."""
        chosen = {*self.outcomes, name} if on else set(self.outcomes) - {name}
        with self.session.together():
            self.outcomes = [column for column in self.columns if column in chosen]
            if self.outcome not in chosen:
                self.outcome = None

    def pick(self, name: str) -> None:
        """Colour the tree by an outcome or, if it is so coloured, stop."""
        self.outcome = None if name == self.outcome else name

    def spec(self, fit: FitSpec, outcomes: tuple[str, ...]) -> ValidationSpec:
        seed = self.shared.seed if self.fold_seed is None else self.fold_seed
        return ValidationSpec(fit, outcomes, self.n_folds, seed)

    def colours(self, read: Reader) -> tuple[Values, list[str]]:
        """The options that colour the tree by the chosen outcome, or else a note of why not."""
        if self.outcome is None:
            return {}, []
        tree = self.shared.hierarchy(read)
        try:
            r = read.result(self.spec(tree.spec, (self.outcome,))).correlations[self.outcome]
        except (
            DataError
        ):  # Its text can quote people's values, and a note is saved with a notebook.
            advice = "Choose it as an outcome in Scales to see why."
            return {}, [f"The tree cannot be coloured by {self.outcome}. {advice}"]
        by_factor = {str(factor): value for factor, value in r.dropna().round(4).items()}
        return {"colour_by": by_factor, "colour_title": self.outcome}, []

    def data_changed(self, same_items: bool) -> None:
        self.outcomes = [name for name in self.outcomes if self.shared.column_or_none(name)]
        self.outcome = self.shared.column_or_none(self.outcome)
