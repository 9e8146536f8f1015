"""A set of results that belong together, as a report and a script need them."""

from dataclasses import dataclass, field
from typing import Any

from factorscope.analyses.defaults import POLYCHORIC_REASON
from factorscope.analyses.efa import Efa
from factorscope.charts.catalogue import figure_of
from factorscope.charts.figure import Figure
from factorscope.data.source import Source


@dataclass
class Findings:
    """Results and their figure options by name; the names become the script's variables."""

    data: Source
    results: dict[str, Any] = field(default_factory=dict)
    options: dict[str, dict[str, Any]] = field(default_factory=dict)
    omitted: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)  # What was chosen for the user, and why.
    models: dict[str, str | int] = field(default_factory=dict)

    def figure(self, name: str) -> Figure:
        return figure_of(self.results[name], **self.options.get(name, {}))


def stated_choices(depth_reason: str, solution: Efa | None, cor: str | None) -> list[str]:
    """Say what was chosen automatically. What the user chose is passed as None or as ""."""
    choices = [depth_reason] if depth_reason else []
    if cor == "polychoric":
        choices.append(f"Correlations are polychoric, because {POLYCHORIC_REASON}.")
    if solution is not None and solution.model.method == "pca":
        choices.append("All loadings are of components; these data allow no common factors.")
    elif solution is not None:
        choices.append(
            "The hierarchy is of principal components, as in its literature; the solution under"
            " Loadings is of common factors, because components overstate loadings."
        )
    return choices
