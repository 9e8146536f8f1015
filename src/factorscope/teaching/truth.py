"""The playground's own part: the population that its data are drawn from."""

from dataclasses import replace
from typing import Any

import numpy as np
import traitlets

from factorscope.data.dataset import Dataset
from factorscope.data.simulation import Truth, simulate
from factorscope.errors import DataError
from factorscope.workbench.part import Part, action, reads
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import MAX_SEED, count_setting, flag_setting, share_setting

_TRUTH = (
    "n_obs",
    "n_factors",
    "items_per_factor",
    "loading",
    "cross_loading",
    "factor_cor",
    "general",
    "categories",
    "missing_share",
)


class TruthPart(Part):
    n_obs = count_setting(300, "How many people are drawn.", 20, 100_000)
    n_factors = count_setting(3, "How many factors there really are.", 1, 10)
    items_per_factor = count_setting(5, "How many items measure each factor.", 2, 20)
    loading = share_setting(0.6, "How strongly each item measures its factor.")
    cross_loading = share_setting(0.0, "How strongly two items per factor also measure the next.")
    factor_cor = share_setting(0.3, "The correlation between the factors.")
    general = share_setting(0.0, "Every item's loading on a further, general factor.")
    categories = count_setting(0, "The number of answers that an item offers.", 0, 11)
    missing_share = share_setting(0.0, "The share of answers that are missing at random.")
    sample = count_setting(0, "The same number gives the same data on every computer.", 0, MAX_SEED)
    hide_truth = flag_setting("Draw the truth itself from the data set's number.")

    problem = ""  # Why the settings give no population, if they do not.

    @property
    def visible(self) -> Truth | None:
        """The population behind the data in use, unless it is hidden."""
        data = self.shared.data
        return data.truth if isinstance(data, Dataset) else None

    @reads("truth")
    def truth(self, read: Reader) -> Truth:
        if self.visible is None:
            raise DataError("The truth is hidden. Call reveal() when you have your answer.")
        return self.visible

    @action
    def draw_another(self) -> None:
        """Draw new people from the same population."""
        self.sample += 1

    @action
    def reveal(self) -> None:
        """Show the population behind the hidden data set."""
        with self.session.together():
            self.session.update(secret_population(self.sample) | {"hide_truth": False})
            self.draw()

    def draw(self) -> None:
        """Simulate data from the settings, and open them."""
        chosen = {name: getattr(self, name) for name in _TRUTH}
        if self.hide_truth:
            chosen = secret_population(self.sample)
        names = {"factor_cor": "phi", "missing_share": "missing"}
        options = {names.get(name, name): value for name, value in chosen.items() if value}
        with self.session.together():
            try:
                data = simulate(**{"loading": 0.0, **options}, seed=self.sample)
            except DataError as error:
                self.problem = f"{error} The panels show the last possible population."
                return
            self.problem = ""
            if self.hide_truth:
                data = replace(data, truth=None, origin=None, name=f"data set {self.sample}")
            self.shared.open(data)

    @traitlets.observe(*_TRUTH, "sample", "hide_truth")
    def _redraw(self, change: traitlets.Bunch) -> None:
        if self.session.is_loading:
            return
        with self.session.together():
            follows = change.name == "n_factors" and not self.hide_truth
            if follows and self.shared.k_range and self.shared.k_range[1] == change.old:
                self.shared.k_range = (1, change.new)
            self.draw()


def secret_population(seed: int) -> dict[str, Any]:
    """Return the settings behind one student's data set."""
    rng = np.random.default_rng([seed, 1])
    options: dict[str, list[Any]] = {
        "n_obs": [200, 300, 500],
        "n_factors": [2, 3, 4, 6],
        "loading": [0.55, 0.6, 0.7],
        "cross_loading": [0.0, 0.2],
        "factor_cor": [0.0, 0.2, 0.4],
        "general": [0.0],
        "categories": [5],
        "missing_share": [0.0, 0.05],
    }
    chosen = {name: values[rng.integers(len(values))] for name, values in options.items()}
    # Always 24 items, or their number would give the answer away.
    return chosen | {"items_per_factor": 24 // chosen["n_factors"]}
