"""All that the exports need to know about one kind of result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from factorscope.analyses.result import Result
from factorscope.analyses.spec import Spec
from factorscope.charts.figure import Figure
from factorscope.errors import check_choice
from factorscope.export.tables import ApaTable

R = TypeVar("R", bound=Result)
View = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Section(Generic[R]):
    """How one kind of result is exported. The functions get its view with the defaults filled in.

    Attributes
    ----------
    name
        The variable in a script, and the stem of a file's name.
    figure
        Draws the result. Its keyword options and their defaults are those of the view.
    options_from
        The function that has those options, if `figure` only passes them on.
    methods
        Sentences for the methods paragraph. They cite by the keys of `REFERENCES`.
    summary
        One sentence. A report's opening paragraph is made of these.
    results
        A few sentences of results, with their numbers. The report adds the references to its
        figures and tables.
    caption
        The figure's caption, without its number: what it shows and how to read it.
    inherited_notes
        Notes of the fits that the result rests on. A report gives them if no other section does.
    subject_tables
        Tables of single subjects. A section that has them also draws single subjects, so a
        report gives both only on request.
    draws_items
        Whether the figure grows with the number of items.
    """

    result: type[R]
    spec: type[Spec[R]]
    name: str
    title: str
    figure: Callable[..., Figure]
    options_from: Callable[..., Figure] | None = None
    tables: Callable[[R, View], list[ApaTable]]
    methods: Callable[[R, View], str]
    summary: Callable[[R, View], str] | None = None
    results: Callable[[R, View], str] | None = None
    caption: Callable[[R, View], str] | None = None
    inherited_notes: Callable[[R], list[str]] | None = None
    subject_tables: Callable[[R, View], list[ApaTable]] | None = None
    draws_items: bool = False

    def complete(self, view: Mapping[str, object]) -> View:
        """Return a view with the figure's defaults filled in, so that text and figure agree."""
        defaults = (self.options_from or self.figure).__kwdefaults__ or {}
        for option in view:
            check_choice(f"An option for {self.result.__name__}", option, defaults)
        return {**defaults, **view}
