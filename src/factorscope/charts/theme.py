"""One look for every chart. `ink` and `paper` are parameters, so a dark page can set them."""

FONT = "Arial, Liberation Sans, Helvetica, sans-serif"
# After Okabe and Ito: distinct under colour blindness, and visible on white and on black.
BLUE, RED, AMBER, GREEN, GREY = "#1f7fc0", "#d55e00", "#e69f00", "#009e73", "#8c8c8c"
INK, PAPER = {"expr": "ink"}, {"expr": "paper"}
ON_PAPER = {"ink": "#1a1a1a", "paper": "#ffffff"}
# An Altair chart takes both from whatever background its theme gives it.
ON_ANY_BACKGROUND = [
    {"name": "paper", "expr": "luminance(background) >= 0 ? background : '#ffffff'"},
    {"name": "ink", "expr": "luminance(paper) < 0.2 ? '#eeeeee' : '#1a1a1a'"},
]
# Coefficients on an axis, without the leading zero.
COEFFICIENT = "replace(format(datum.value, '.2f'), '0.', '.')"
CHARACTER_WIDTH = 6.1  # On average, in pixels, at the usual font size.

_TEXT = {"labelColor": INK, "titleColor": INK, "labelFontSize": 11, "titleFontWeight": "normal"}
_LINES = {"domainColor": GREY, "tickColor": GREY, "gridColor": GREY, "gridOpacity": 0.18}
CONFIG = {
    "font": FONT,
    "background": PAPER,
    "padding": 8,
    "view": {"stroke": None},
    "axis": {**_TEXT, **_LINES, "titleFontSize": 12},
    "legend": {**_TEXT, "symbolStrokeColor": INK, "labelLimit": 260},
    "header": {**_TEXT, "labelFontSize": 12, "labelFontWeight": "bold", "labelAnchor": "start"},
    "title": {"color": INK, "subtitleColor": INK, "fontSize": 12, "anchor": "start"},
    "text": {"color": INK, "fontSize": 11},
}
