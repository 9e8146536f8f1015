"""A set of results that belong together, as a report and a script need them."""

from dataclasses import dataclass, field
from typing import Any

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
    models: dict[str, str | int] = field(default_factory=dict)

    def figure(self, name: str) -> Figure:
        return figure_of(self.results[name], **self.options.get(name, {}))
