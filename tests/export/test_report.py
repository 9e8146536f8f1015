"""The report has the form of a paper, and says the same as a page and as a Word document."""

import io
import re
from html import unescape

import docx
import pytest

import factorscope as fs
from factorscope.export.catalogue import tables_of
from factorscope.export.findings import Finding, Findings
from factorscope.export.report import WRITERS, compose
from factorscope.export.report_blocks import (
    Document,
    Heading,
    NumberedFigure,
    NumberedTable,
    Paragraph,
)
from factorscope.export.tables import ApaTable, Column

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.errors.FactorscopeWarning")

DATA = fs.datasets.holzinger()


@pytest.fixture(scope="module")
def findings():
    hierarchy = fs.ackwards(DATA, 6)
    found = hierarchy.prune(), hierarchy.boot_edges(20), fs.efa(DATA, 5, method="ml")
    return Findings(DATA, tuple(map(Finding, found)), ("Left out.",), ("Chosen for you.",))


@pytest.fixture(scope="module")
def document(findings):
    return compose(findings)


def of_kind(kind, document):
    return [block for block in document.blocks if isinstance(block, kind)]


def in_word(document):
    return docx.Document(io.BytesIO(WRITERS["docx"](document)))


def word_text(file):
    return "\n".join(node.text or "" for node in file.element.xpath("//w:t"))


def test_the_findings_come_first_and_the_appendix_last(document):
    assert isinstance(document.blocks[0], Paragraph)
    parts = [heading.text for heading in of_kind(Heading, document) if heading.level == 1]
    assert parts == ["Method", "Results", "References", "Appendix"]


def test_each_table_is_given_once_and_long_ones_in_the_appendix(findings, document):
    rows = {t.number: len(t.table.columns[0].values) for t in of_kind(NumberedTable, document)}
    wanted = [len(table.columns[0].values) for table in tables_of(findings.found)]
    short, long = [n for n in wanted if n <= 40], [n for n in wanted if n > 40]
    assert short and long
    assert list(rows.items()) == [
        *((str(i), n) for i, n in enumerate(short, 1)),
        *((f"A{i}", n) for i, n in enumerate(long, 1)),
    ]


@pytest.mark.parametrize(("noun", "kind"), [("Figure", NumberedFigure), ("Table", NumberedTable)])
def test_the_text_cites_every_figure_and_table(document, noun, kind):
    text = " ".join(paragraph.text for paragraph in of_kind(Paragraph, document))
    cited = set()
    for letter, first, last in re.findall(rf"{noun}s? (A?)(\d+)(?:(?: and |–)A?(\d+))?", text):
        cited |= {f"{letter}{n}" for n in range(int(first), int(last or first) + 1)}
    assert cited == {block.number for block in of_kind(kind, document)}


def test_both_files_have_every_sentence_note_and_caption(findings, document):
    notes = [note for finding in findings.found for note in finding.result.notes]
    assert notes
    texts = [*notes, "Left out.", "Chosen for you."]
    texts += [block.text for block in of_kind(Paragraph | Heading, document)]
    texts += [figure.caption for figure in of_kind(NumberedFigure, document)]
    texts += [block.table.note for block in of_kind(NumberedTable, document)]
    file, page = in_word(document), unescape(WRITERS["html"](document).decode())
    written = word_text(file)
    assert [text for text in texts if text not in page or text not in written] == []
    assert len(file.inline_shapes) == page.count("<figure>") == len(findings.found)
    assert len(file.tables) == page.count("<table>") == len(tables_of(findings.found))


@pytest.mark.parametrize("view", ["correlations", "r_squared"])
def test_outcomes_have_both_their_figures(view):
    finding = Finding(fs.validate(fs.ackwards(DATA, 3), ["ageyr"]), {"view": view})
    figures = of_kind(NumberedFigure, compose(Findings(DATA, (finding,))))
    assert sorted("R²" in figure.caption for figure in figures) == [False, True]
    assert figures[0].svg != figures[1].svg


def test_invariance_shows_the_factor_means():
    finding = Finding(fs.invariance(DATA, "verbal =~ x4 + x5 + x6", by="grade"))
    steps, means = of_kind(NumberedFigure, compose(Findings(DATA, (finding,))))
    assert "factor means" in means.caption and steps.svg != means.svg


def test_text_stays_text_in_every_block():
    odd, shown = "<i>&amp;\x0b\udce9焦", "<i>&amp;  焦"
    table = ApaTable(odd, [Column(odd, [odd])], odd)
    blocks = [Heading(odd), Paragraph(odd), figure(50, 50, odd), NumberedTable("1", table)]
    document = Document(odd, blocks)
    assert word_text(in_word(document)).count(shown) == 8
    assert WRITERS["html"](document).decode().count("&lt;i&gt;&amp;amp;  焦") == 9


def figure(width, height, caption="A figure."):
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"/>'
    return NumberedFigure("1", svg, caption)


@pytest.mark.parametrize(
    ("width", "height", "pages"),
    [(300, 200, 1), (800, 400, 1), (1000, 400, 3), (1500, 400, 3), (500, 1800, 3)],
)
def test_a_figure_in_word_fits_its_page_at_a_readable_size(width, height, pages):
    file = in_word(Document("Title", [figure(width, height), Paragraph("After.")]))
    [picture], page = file.inline_shapes, file.sections[pages // 2]
    assert len(file.sections) == pages and file.sections[-1].page_width.inches == 8.5
    assert picture.width <= page.page_width - page.left_margin - page.right_margin
    assert picture.height < page.page_height - page.top_margin - page.bottom_margin
    assert 6 <= 11 * picture.width.pt / width <= 8.26  # The size of a label, in points.


def test_only_a_known_file_type_is_saved(tmp_path):
    with pytest.raises(fs.DataError, match="docx"):
        fs.explore(DATA, k_range=(1, 2), n_splits=5, n_iter=20).save_report(tmp_path / "a.pdf")
    assert not list(tmp_path.iterdir())
