"""Charts as SVG, PNG, PDF and self-contained HTML."""

import gzip
import json
import re
import warnings
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import vl_convert

from factorscope.charts.figure import Figure
from factorscope.errors import DataError, FactorscopeWarning, check_choice, check_whole
from factorscope.export.files import save_as
from factorscope.export.runtime import vega_runtime

FORMATS = ("svg", "png", "pdf", "html")
COLUMNS = {"single": 85, "double": 175}  # Usual journal widths in millimetres.
_SCREEN_DPI = 96
_TEXT, _MARGINS = 11, 18  # In pixels: a chart's usual text, and what surrounds its plotting area.
_READABLE, _TOO_SMALL = 7, 6.5  # In points.
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>factorscope figure</title>
<div id="figure"></div>
<script type="module">{runtime}</script>
<script type="module">
factorscopeVega.vegaEmbed("#figure", {spec}, {{ actions: false, renderer: "svg" }});
</script></html>
"""


def render(
    figure: Figure,
    kind: str,
    dpi: int = 300,
    width: float | str | None = None,
    greyscale: bool = False,
) -> bytes:
    """Return the content of a figure file, laid out so that its text is readable at `width`."""
    check_whole("dpi", dpi, 36, 1200)
    check_choice("The figure's file type", kind, FORMATS)
    if kind == "html":
        return _PAGE.format(runtime=runtime_script(), spec=script_json(figure.spec())).encode()
    svg = _svg(figure) if width is None else _readable_svg(figure, _millimetres(width))
    if greyscale:
        svg = re.sub(r'(?<=fill=")#\w{6}(?=")|(?<=stroke=")#\w{6}(?=")', _grey, svg)
    size = _size(svg)
    across, down = map(float, size.groups())
    points = across * 72 / _SCREEN_DPI if width is None else _millimetres(width) * 72 / 25.4
    if width is not None or kind != "svg":
        # The converters take a plain number for a point; browsers need the unit.
        unit = "pt" if kind == "svg" else ""
        svg = svg.replace(
            size[0], f'width="{points:.3f}{unit}" height="{points * down / across:.3f}{unit}"', 1
        )
    if kind == "png":
        return vl_convert.svg_to_png(svg, ppi=dpi)
    return vl_convert.svg_to_pdf(svg) if kind == "pdf" else svg.encode()


def _svg(figure: Figure) -> str:
    return vl_convert.vegalite_to_svg(figure.spec())


def _size(svg: str) -> re.Match[str]:
    size = re.search(r'width="([\d.]+)" height="([\d.]+)"', svg)
    assert size
    return size


def _readable_svg(figure: Figure, millimetres: float) -> str:
    """Lay the figure out in so few pixels that, scaled to this width, its text is readable."""
    points = millimetres * 72 / 25.4
    room, svg = points * _TEXT / _READABLE, _svg(figure)
    if (excess := float(_size(svg)[1]) - room) > 0:
        if figure.narrower:
            svg = _svg(figure.narrower(room - _MARGINS).unselected())
        elif figure.fluid and figure.size:
            across, down = figure.size
            svg = _svg(replace(figure, size=(max(across - excess, across / 2), down)))
    scale = points / float(_size(svg)[1])
    if _TEXT * scale < _TOO_SMALL:
        warnings.warn(
            f"At {millimetres:.0f} mm this figure's text is {_TEXT * scale:.1f} pt. It needs up to"
            f" {millimetres * _READABLE / (_TEXT * scale):.0f} mm for {_READABLE} pt.",
            FactorscopeWarning,
            stacklevel=2,
        )
    # The numbers on edges are a pixel smaller than other text, and have that pixel to spare.
    if (_TEXT - 1) * scale < _READABLE:
        svg = svg.replace(f'font-size="{_TEXT - 1}px"', f'font-size="{_TEXT}px"')
    return svg


def runtime_script() -> str:
    """Return the Vega runtime, to put inside a page."""
    return gzip.decompress(vega_runtime()).decode()


def script_json(value: object) -> str:
    """Return JSON in which a name such as </script> cannot end the script around it."""
    return json.dumps(value).replace("<", "\\u003c")


def save_figure(figure: Figure, path: str | PathLike[str], **printing: Any) -> Path:
    """Save a figure in the format that the path's ending names."""
    return save_as(path, partial(render, figure, **printing))


def _millimetres(width: float | str) -> float:
    given = re.fullmatch(r"(\d+\.?\d*) ?(mm|cm|in)?", str(COLUMNS.get(str(width), width)))
    length = float(given[1]) * {"cm": 10, "in": 25.4}.get(given[2], 1) if given else 0
    if not 20 <= length <= 600:
        raise DataError(
            'width must be "single", "double", or 20 to 600 mm, such as 85 or "3.3in"; got'
            f" {width!r}."
        )
    return length


def _grey(colour: re.Match[str]) -> str:
    red, green, blue = bytes.fromhex(colour[0][1:])
    return "#" + f"{round(0.299 * red + 0.587 * green + 0.114 * blue):02x}" * 3
