"""What every result can do: describe itself, draw itself and open its panel."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from factorscope.analyses.spec import Spec

if TYPE_CHECKING:
    import altair as alt

    from factorscope.charts.figure import Figure
    from factorscope.workbench.bench import Workbench


@dataclass(frozen=True, eq=False, repr=False)
class Result(ABC):
    """Base of all results. Charts and widgets load only when first asked for."""

    spec: Spec[Any]  # The call that made it.

    @property
    def cautions(self) -> list[Warning]:
        """Reasons for care, which the public functions also issue as warnings."""
        return []

    @property
    def notes(self) -> list[str]:
        """What was decided along the way, and every caution."""
        return [str(caution) for caution in self.cautions]

    @abstractmethod
    def _heading(self) -> list[str]:
        """Return a title, then lines with the settings and findings."""

    @abstractmethod
    def _table(self) -> pd.DataFrame:
        """Return the table that the repr shows."""

    def __repr__(self) -> str:
        table = self._table()
        body = [] if table.empty else ["", table.round(3).to_string(max_rows=60, max_cols=16)]
        return "\n".join([*self._heading(), *body, *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        title, *lines = map(escape, self._heading())
        table = self._table()
        body = "" if table.empty else table.round(3).to_html(max_rows=60, border=0, na_rep="")
        notes = "".join(f"<p><b>Note.</b> {escape(note)}</p>" for note in self.notes)
        # The classes stop Jupyter from typesetting a $ in an item's name as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{title}</b><br>'
            f"{'<br>'.join(lines)}</p>{body}{notes}</div>"
        )

    def chart(self, **options: object) -> "alt.TopLevelMixin":
        """Return this result's figure as an ordinary Altair chart."""
        return self._figure(**options).chart()

    def save_figure(
        self,
        path: str | PathLike[str],
        *,
        width: float | str | None = None,
        dpi: int = 300,
        greyscale: bool = False,
        **options: object,
    ) -> Path:
        """Save the figure as .svg, .png, .pdf or .html.

        `width` is in millimetres, or "single" or "double" for a journal's columns. Other options
        are those of `chart`.
        """
        from factorscope.export.figures import save_figure

        return save_figure(self._figure(**options), path, width=width, dpi=dpi, greyscale=greyscale)

    def save_tables(self, path: str | PathLike[str], **view: object) -> Path:
        """Save the tables in APA style as .xlsx, .docx or .tex, with the options of `chart`."""
        from factorscope.export.documents import save_tables
        from factorscope.export.findings import Finding

        return save_tables([Finding(self, view)], path)

    def save_scores(self, path: str | PathLike[str]) -> Path:
        """Save the fitted rows' scores as CSV, beside their ids."""
        from factorscope.export.scores import save_scores

        return save_scores(self, path)

    def _figure(self, **options: object) -> "Figure":
        from factorscope.export.catalogue import figure_of

        return figure_of(self, **options)

    def explore(self) -> "Workbench":
        """Open this result's panel alone, with this result's settings."""
        from factorscope.workbench.opening import explore_result

        return explore_result(self)
