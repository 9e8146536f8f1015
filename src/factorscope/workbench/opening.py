"""Open a result's own panel, with the settings that give that result."""

from factorscope.analyses.result import Result
from factorscope.workbench.bench import Workbench
from factorscope.workbench.parts.catalogue import PANELS


def explore_result(result: Result) -> Workbench:
    """Return a workbench with only the panel that shows this kind of result."""
    for title, part in PANELS.items():
        if (settings := part.settings_for(result.spec)) is not None:
            return Workbench(panels=[title], **settings)
    raise TypeError(f"No panel shows a {type(result).__name__}.")
