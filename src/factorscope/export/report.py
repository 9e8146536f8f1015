"""A report in the order of a paper: findings, method, results, references and appendix."""

from collections.abc import Callable, Iterable
from itertools import count

from factorscope.analyses.invariance import Invariance
from factorscope.analyses.result import Result
from factorscope.analyses.validation_result import Validation
from factorscope.data.embeddings import Embeddings
from factorscope.errors import check_choice
from factorscope.export.catalogue import figure_of, section_of, tables_of
from factorscope.export.figures import render
from factorscope.export.findings import Finding, Findings
from factorscope.export.methods_text import methods_text
from factorscope.export.report_blocks import (
    Block,
    Document,
    Heading,
    NumberedFigure,
    NumberedTable,
    Paragraph,
)
from factorscope.export.report_html import html_report
from factorscope.export.report_word import word_report
from factorscope.export.tables import ApaTable

_MOST_ITEMS_DRAWN = 300
_MOST_ROWS_IN_TEXT = 40
WRITERS: dict[str, Callable[[Document], bytes]] = {"html": html_report, "docx": word_report}


def report(findings: Findings, subjects: bool = False, kind: str = "html") -> bytes:
    """Return the content of a report's file."""
    check_choice("The report's file type", kind, WRITERS)
    return WRITERS[kind](compose(findings, subjects))


def compose(findings: Findings, subjects: bool = False) -> Document:
    """Return the report. Results about single subjects go in only with `subjects`."""
    data = findings.data
    method, references = methods_text(findings)
    data_notes = () if isinstance(data, Embeddings) else data.notes
    blocks: list[Block] = [
        *_paragraphs(" ".join(_summaries(findings))),
        Heading("Method"),
        *_paragraphs(method),
        *_paragraphs(" ".join(findings.choices)),
        *(Paragraph(note, "note") for note in data_notes if note not in method),
        *(Paragraph(note, "note") for note in findings.omitted),
        Heading("Results"),
    ]
    results = _Results(subjects, n_items=len(data.labels))
    for finding, notes in zip(findings.found, _notes_once(findings.found, data_notes), strict=True):
        blocks += results.section(finding, notes)
    if references:
        blocks += [Heading("References"), *(Paragraph(text, "reference") for text in references)]
    if results.appendix:
        blocks += [Heading("Appendix", new_page=True), *results.appendix]
    return Document(f"Factor analysis of {data.name}", blocks)


class _Results:
    """Lays out one section after another, and numbers their figures and tables."""

    def __init__(self, subjects: bool, n_items: int) -> None:
        self._subjects, self._n_items = subjects, n_items
        self._figure_numbers, self._table_numbers = count(1), count(1)
        self.appendix: list[NumberedTable] = []

    def section(self, finding: Finding, notes: list[str]) -> list[Block]:
        result, section = finding.result, section_of(finding.result)
        view = section.complete(finding.view)
        figures = []
        if section.draws_items and self._n_items > _MOST_ITEMS_DRAWN:
            notes = [*notes, f"There is no figure for more than {_MOST_ITEMS_DRAWN} items."]
        elif self._subjects or not section.subject_tables:
            figures = self._figures(finding)
        tables = tables_of([finding])
        if section.subject_tables and self._subjects:
            tables += section.subject_tables(result, view)
        short, long = self._placed(tables)
        tell = section.results or section.summary
        sentences = [tell(result, view) if tell else "", _pointers(figures, short, long)]
        return [
            Heading(section.title, level=2),
            *_paragraphs(" ".join(sentences)),
            *(Paragraph(note, "note") for note in notes if note not in sentences[0]),
            *figures,
            *short,
        ]

    def _figures(self, finding: Finding) -> list[NumberedFigure]:
        result, section = finding.result, section_of(finding.result)
        main = section.complete(finding.view)
        more = [{"view": name} for name in _essential_views(result) if name != main["view"]]
        figures = []
        for change in [{}, *more]:
            svg = render(figure_of(result, **{**finding.view, **change}), "svg").decode()
            caption = f"{section.title}."
            if section.caption:
                caption = section.caption(result, {**main, **change})
            figures.append(NumberedFigure(str(next(self._figure_numbers)), svg, caption))
        return figures

    def _placed(self, tables: list[ApaTable]) -> tuple[list[NumberedTable], list[NumberedTable]]:
        """Return the tables that stay in the text, and those that went to the appendix."""
        short, long = [], []
        for table in tables:
            if len(table.columns[0].values) <= _MOST_ROWS_IN_TEXT:
                short.append(NumberedTable(str(next(self._table_numbers)), table))
            else:
                long.append(NumberedTable(f"A{len(self.appendix) + 1}", table))
                self.appendix.append(long[-1])
        return short, long


def _essential_views(result: Result) -> list[str]:
    """Return the views that a paper needs, whichever one the finding is shown in."""
    if isinstance(result, Validation):
        return ["correlations", "r_squared"]
    if isinstance(result, Invariance):
        return ["steps", "means"] if len(result.means) else ["steps"]
    return []


def _pointers(
    figures: list[NumberedFigure], short: list[NumberedTable], long: list[NumberedTable]
) -> str:
    """Return the sentence that sends the reader to a section's figures and tables."""
    places = []
    if short:
        places.append(_cited("Table", [table.number for table in short]))
    if long:
        places.append(_cited("Table", [table.number for table in long]) + " in the Appendix")
    clauses = []
    if figures:
        clauses.append("shown in " + _cited("Figure", [figure.number for figure in figures]))
    if places:
        clauses.append("detailed in " + ", and in ".join(places))
    return f"These results are {' and '.join(clauses)}." if clauses else ""


def _cited(noun: str, numbers: list[str]) -> str:
    """Return "Table 1", "Tables 1 and 2" or, for more, a range."""
    if len(numbers) == 1:
        return f"{noun} {numbers[0]}"
    link = " and " if len(numbers) == 2 else "–"
    return f"{noun}s {numbers[0]}{link}{numbers[-1]}"


def _paragraphs(text: str) -> list[Paragraph]:
    return [Paragraph(part.strip()) for part in text.split("\n\n") if part.strip()]


def _summaries(findings: Findings) -> list[str]:
    lines = []
    for finding in findings.found:
        section = section_of(finding.result)
        if section.summary:
            lines.append(section.summary(finding.result, section.complete(finding.view)))
    return lines


def _notes_once(found: tuple[Finding, ...], already_said: Iterable[str]) -> list[list[str]]:
    """Return each finding's notes, so that none is lost and none repeated.

    A note goes to the first result that has it as its own, or else to the first that rests on it.
    """
    place: dict[str, int | None] = dict.fromkeys(already_said)
    for i, finding in enumerate(found):
        for note in finding.result.notes:
            place.setdefault(note, i)
    for i, finding in enumerate(found):
        if inherited := section_of(finding.result).inherited_notes:
            for note in inherited(finding.result):
                place.setdefault(note, i)
    return [[note for note, at in place.items() if at == i] for i in range(len(found))]
