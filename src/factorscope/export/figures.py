"""Charts as SVG, PNG, PDF and self-contained HTML."""

import gzip
import json
from os import PathLike
from pathlib import Path

import vl_convert

from factorscope.charts.figure import Figure
from factorscope.errors import check_choice
from factorscope.export.files import write_atomically
from factorscope.export.runtime import vega_runtime

FORMATS = ("svg", "png", "pdf", "html")
_SCREEN_DPI = 96
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>factorscope figure</title>
<div id="figure"></div>
<script type="module">{runtime}</script>
<script type="module">
factorscopeVega.vegaEmbed("#figure", {spec}, {{ actions: false, renderer: "svg" }});
</script></html>
"""


def render(figure: Figure, kind: str, dpi: int = 300) -> bytes:
    """Return the content of a figure file."""
    check_choice("The figure's file type", kind, FORMATS)
    spec = figure.spec()
    if kind == "html":
        # An escaped < keeps a name such as </script> from ending the script.
        text = json.dumps(spec).replace("<", "\\u003c")
        return _PAGE.format(runtime=gzip.decompress(vega_runtime()).decode(), spec=text).encode()
    svg = vl_convert.vegalite_to_svg(spec)
    if kind == "png":
        return vl_convert.svg_to_png(svg, scale=72 / _SCREEN_DPI, ppi=dpi)
    return vl_convert.svg_to_pdf(svg) if kind == "pdf" else svg.encode()


def save_figure(figure: Figure, path: str | PathLike[str]) -> Path:
    """Save a figure in the format that the path's ending names."""
    file = Path(path).expanduser()
    return write_atomically(file, render(figure, file.suffix.lower().lstrip(".")))
