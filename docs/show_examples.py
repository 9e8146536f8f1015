"""An mkdocs hook that runs a page's examples and prints their results below them.

A Python block that follows `<!-- show -->` is followed by the value of each bare expression, and by
each SVG figure that it saves. `<!-- show: text -->` gives the figure its alternative text.
"""

import ast
import re
from base64 import b64encode
from contextlib import chdir
from html import escape
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

BLOCK = re.compile(
    r"^(?P<show><!-- show(?:: (?P<alt>[^\n]*))? -->\n)?```python\n(?P<code>.*?)^```", re.M | re.S
)


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Run the blocks in order, as far as the last one that is shown."""
    end = max((block.end() for block in BLOCK.finditer(markdown) if block["show"]), default=0)
    names: dict[str, Any] = {}
    with TemporaryDirectory() as folder, chdir(folder):
        return BLOCK.sub(lambda block: _with_output(block, names), markdown[:end]) + markdown[end:]


def _with_output(block: re.Match[str], names: dict[str, Any]) -> str:
    if not block["show"]:
        exec(block["code"], names)
        return block[0]
    outputs = []
    for statement in ast.parse(block["code"]).body:
        source = ast.get_source_segment(block["code"], statement) or ""
        if not isinstance(statement, ast.Expr):
            exec(source, names)
        elif isinstance(value := eval(source, names), Path):
            picture = b64encode(value.read_bytes()).decode()
            alt = escape(block["alt"])
            outputs.append(f'<img alt="{alt}" src="data:image/svg+xml;base64,{picture}">')
        else:
            outputs.append(f'<p class="source">{escape(source)}</p>{_html(value)}')
    return f'```python\n{block["code"]}```\n\n<div class="output">{"".join(outputs)}</div>\n'


def _html(value: object) -> str:
    if isinstance(value, dict):
        value = pd.DataFrame([value])
    if isinstance(value, pd.Series):
        value = value.to_frame().T
    if not isinstance(value, pd.DataFrame):
        return f"<p>{escape(_text(value))}</p>"
    table = value.map(_text)
    if "p" in value:
        table["p"] = table["p"].mask(value["p"] < 0.001, "< 0.001")
    return table.to_html(border=0, index=any(table.index.names))


def _text(value: object) -> str:
    if value is pd.NA or (isinstance(value, Real) and pd.isna(value)):
        return ""
    if isinstance(value, float):
        return f"{value:z.3f}"
    return str(value)
