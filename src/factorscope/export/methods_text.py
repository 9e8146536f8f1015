"""The methods text, written from the specs and views that the findings actually had."""

from importlib.metadata import version

from factorscope.export.catalogue import section_of
from factorscope.export.findings import Findings
from factorscope.export.references import cited_in
from factorscope.export.sections.sample import sample_account


def methods_text(findings: Findings) -> tuple[str, list[str]]:
    """Return a paragraph on the sample and one on the analyses, and the references cited."""
    sentences = [f"Analyses were run with factorscope {version('factorscope')}."]
    for finding in findings.found:
        section = section_of(finding.result)
        sentences.append(section.methods(finding.result, section.complete(finding.view)))
    paragraphs = [sample_account(findings.data), " ".join(filter(None, sentences))]
    text = "\n\n".join(filter(None, paragraphs))
    return text, cited_in(text)
