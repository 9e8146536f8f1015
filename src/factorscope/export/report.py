"""One self-contained HTML page with figures, tables and methods."""

from html import escape
from itertools import count

from factorscope.export.documents import html_table
from factorscope.export.figures import render
from factorscope.export.findings import Findings
from factorscope.export.methods_text import methods_text
from factorscope.export.tables import ApaTable, Column, tables_of

_SECTIONS = {
    "items": "Items",
    "retention": "How many factors",
    "replication": "Replication",
    "pruning": "Hierarchy",
    "intervals": "Uncertainty of the edges",
    "loadings": "Loadings",
    "stability": "Stability of subjects' ranks",
    "design": "Partially confirmatory model",
    "comparison": "Model comparison",
}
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
    title, numbers = escape(f"Factor analysis of {findings.data.name}"), count(1)
    text, references = methods_text(findings)
    parts = [
        f"<h1>{title}</h1><ul>",
        *(f"<li>{escape(line)}</li>" for line in _verdicts(findings)),
        "</ul>",
    ]
    parts += [
        f"<h2>Methods</h2><p>{escape(text)}</p>",
        *_notes([*getattr(findings.data, "notes", ()), *findings.omitted]),
    ]
    for name, result in findings.results.items():
        parts.append(f"<h2>{_SECTIONS[name]}</h2>")
        tables = tables_of([result])
        if name == "stability" and subjects:
            tables.append(_subject_table(findings))
        private = name == "stability" and not subjects
        if not private and (
            name in ("retention", "replication", "pruning")
            or len(findings.data.labels) <= _MOST_ITEMS_DRAWN
        ):
            parts.append(f"<figure>{render(findings.figure(name), 'svg').decode()}</figure>")
        parts += [*_notes(result.notes), *(html_table(table, next(numbers)) for table in tables)]
    parts += [
        "<h2>References</h2>",
        *(f'<p class="reference">{escape(entry)}</p>' for entry in references),
    ]
    head = (
        '<!doctype html><html lang="en"><meta'
        f' charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    )
    return "\n".join([head, *parts, "</html>"]).encode()


def _verdicts(findings: Findings) -> list[str]:
    found = findings.results
    lines = []
    if retention := found.get("retention"):
        lines.append(f"{retention.verdict}. {retention.reason}")
    if replication := found.get("replication"):
        lines.append(f"{replication.verdict(findings.options['replication']['threshold'])}.")
    if pruning := found.get("pruning"):
        lines.append(f"{pruning.verdict}.")
    return lines + findings.choices


def _notes(notes: list[str]) -> list[str]:
    return [f'<p class="note">{escape(note)}</p>' for note in notes]


def _subject_table(findings: Findings) -> ApaTable:
    options = findings.options["stability"]
    summary = (
        findings.results["stability"].summary(options["factor"], options["top"]).sort_values("rank")
    )
    columns = [
        Column("Subject", summary.index.map(str).tolist()),
        *(
            Column(heading, summary[key].tolist(), 2, True)
            for key, heading in (("score", "Score"), ("sd", "SD"))
        ),
        *(
            Column(heading, summary[key].tolist())
            for key, heading in (("rank", "Rank"), ("rank_lo", "Lower"), ("rank_hi", "Upper"))
        ),
        Column(f"In the top {options['top']:.0%}", summary["top_freq"].tolist(), 2),
    ]
    return ApaTable(
        f"Subjects on {options['factor']}", columns, "The last column is a share of resamples."
    )
