"""One self-contained HTML page with figures, tables and methods."""

from collections.abc import Iterable
from html import escape
from itertools import count

from factorscope.data.embeddings import Embeddings
from factorscope.export.catalogue import figure_of, section_of, tables_of
from factorscope.export.figures import render
from factorscope.export.findings import Finding, Findings
from factorscope.export.html import apa_table
from factorscope.export.methods_text import methods_text

_MOST_ITEMS_DRAWN = 300
_STYLE = """
body { max-width: 920px; margin: 2em auto; padding: 0 1em; }
body { font: 15px/1.5 Georgia, serif; color: #1a1a1a; background: #fff; }
h1, h2 { font-family: Arial, sans-serif; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #bbb; }
figure { margin: 1em 0; break-inside: avoid; } svg { max-width: 100%; height: auto; }
table { border-collapse: collapse; border-block: 1px solid; font: 13px Arial, sans-serif; }
thead { border-bottom: 1px solid; } th { font-weight: normal; }
td, th { padding: 2px 9px; text-align: right; }
.text { text-align: left; } .bold { font-weight: bold; }
.caption { margin: 1.4em 0 0.3em; break-after: avoid; } .note { margin: 0.3em 0; font-size: 13px; }
.reference { padding-left: 2em; text-indent: -2em; }
"""


def report(findings: Findings, subjects: bool = False) -> bytes:
    """Return the page. Results about single subjects go in only with `subjects`."""
    data, numbers = findings.data, count(1)
    title = escape(f"Factor analysis of {data.name}")
    text, references = methods_text(findings)
    data_notes = () if isinstance(data, Embeddings) else data.notes
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1><ul>",
        *(f"<li>{escape(line)}</li>" for line in [*_summaries(findings), *findings.choices]),
        f"</ul><h2>Methods</h2><p>{escape(text)}</p>",
        *_paragraphs("note", [*data_notes, *findings.omitted]),
    ]
    each_notes = _notes_once(findings.found, data_notes)
    for finding, notes in zip(findings.found, each_notes, strict=True):
        result, section = finding.result, section_of(finding.result)
        tables = tables_of([finding])
        if section.subject_tables and subjects:
            tables += section.subject_tables(result, section.complete(finding.view))
        private = section.subject_tables and not subjects
        too_large = section.draws_items and len(data.labels) > _MOST_ITEMS_DRAWN
        parts.append(f"<h2>{escape(section.title, quote=False)}</h2>")
        if not (private or too_large):
            svg = render(figure_of(result, **finding.view), "svg").decode()
            parts.append(f"<figure>{svg}</figure>")
        parts += _paragraphs("note", notes)
        parts += [apa_table(table, next(numbers)) for table in tables]
    if references:
        parts += ["<h2>References</h2>", *_paragraphs("reference", references)]
    return "\n".join([*parts, "</html>"]).encode()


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


def _paragraphs(kind: str, texts: Iterable[str]) -> list[str]:
    return [f'<p class="{kind}">{escape(text)}</p>' for text in texts]
