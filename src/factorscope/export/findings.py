"""Results with the options that they are shown with: what every exported file is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from factorscope.analyses.defaults import POLYCHORIC_REASON
from factorscope.analyses.efa import Efa
from factorscope.analyses.result import Result
from factorscope.data.source import Source


@dataclass(frozen=True)
class Finding:
    """A result and its view, which the figure, tables, methods text and script all read.

    The view holds options of `result.chart()`, such as a cut or a threshold. They change what is
    shown, and nothing that was fitted.
    """

    result: Result
    view: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Findings:
    """The findings on one data set, in the order of a report."""

    data: Source
    found: tuple[Finding, ...]
    omitted: tuple[str, ...] = ()  # What was left out, and why.
    choices: tuple[str, ...] = ()  # What was chosen for the user, and why.
    settings: bytes = b""  # The settings file that opens the same analyses in the workbench.


def stated_choices(depth_reason: str, solution: Efa | None, cor: str | None) -> list[str]:
    """Say what was chosen automatically. What the user chose is passed as None or as ""."""
    choices = [depth_reason] if depth_reason else []
    if cor == "polychoric":
        choices.append(f"Correlations are polychoric, because {POLYCHORIC_REASON}.")
    if solution is not None and solution.spec.method == "pca":
        choices.append("All loadings are of components; these data allow no common factors.")
    elif solution is not None:
        choices.append(
            "The hierarchy is of principal components, as in its literature; the solution under"
            " Loadings is of common factors, because components overstate loadings."
        )
    return choices
