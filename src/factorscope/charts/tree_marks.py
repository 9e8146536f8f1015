"""How the tree's nodes, edges and key are drawn."""

from factorscope.charts.grammar import VegaLite, at, derive, expr, marks, tooltip, where
from factorscope.charts.theme import AMBER, BLUE, GREY, INK, PAPER, RED


def tree_template() -> VegaLite:
    """Return the layers, from the edges at the back to the footnote."""
    line: VegaLite = {
        "stroke": expr(f"datum.r < 0 ? '{RED}' : '{BLUE}'"),
        "strokeDash": expr("datum.r < 0 ? [5, 3] : [1, 0]"),
        "strokeWidth": expr("0.5 + 3.2 * datum.r * datum.r"),
        "opacity": expr("datum.faded ? 0.45 : 1"),
    }
    pruned = "datum.status == 'pruned'"
    chosen = "datum.pick === selected"
    box: VegaLite = {
        "cornerRadius": 4,
        "fill": expr(f"{chosen} ? '{BLUE}' : {pruned} ? '{GREY}' : paper"),
        # A shaded box is left clear, since the shade lies behind it.
        "fillOpacity": expr(f"isValid(datum.shade) ? 0 : {chosen} ? 0.25 : {pruned} ? 0.15 : 1"),
        "stroke": expr(f"{chosen} ? '{BLUE}' : {pruned} ? '{GREY}' : ink"),
        "strokeWidth": expr(f"{chosen} ? 2.5 : 1"),
        "strokeDash": expr(f"{pruned} ? [3, 2] : [1, 0]"),
    }
    shaded = where("isValid(datum.shade)")
    tint: VegaLite = {
        "cornerRadius": 4,
        "fill": expr(f"datum.shade < 0 ? '{RED}' : '{BLUE}'"),
        "fillOpacity": expr("0.6 * abs(datum.shade)"),
        "aria": False,
    }
    flag: VegaLite = {"shape": "triangle-up", "size": 110, "fill": AMBER, "opacity": 1}
    flag |= {"stroke": INK, "strokeWidth": 0.7}
    centred: VegaLite = {"lineHeight": 12, "dy": expr("-6 * (length(datum.lines) - 1) + 0.5")}
    corners, lines = at("left", "top", "right", "bottom"), at(text="lines")
    about = tooltip(name="Factor", variance="Variance explained", status="Status")
    edge = at("x", "y", "x2", "y2") | tooltip(source="From", target="To", r=("r", ".3f"))
    strong, weak = where("abs(datum.r) >= cut"), where("datum.weak")
    caption = derive(
        "text",
        "split('Edges are score correlations of at least ' + replace(format(cut, '.2f'), '0.', '.')"
        " + '.' + datum.beside + '|' + join(datum.more, '|'), '|')",
    )
    unsure = where("datum.straddles")
    frame: VegaLite = {"fill": AMBER, "fillOpacity": 0.25, "stroke": AMBER, "cornerRadius": 3}
    dimmed = expr(f"{pruned} && !isValid(datum.shade) ? 0.62 : 1")
    layers = [
        marks("edges", "rule", edge, strong, name="edge", **line),
        marks("labels", "rect", corners, strong, fill=PAPER, opacity=0.9, aria=False),
        marks("labels", "rect", corners, strong, unsure, name="straddle", **frame),
        marks("labels", "text", lines, strong, name="label", fontSize=10, **centred),
        marks("key", "rect", corners, unsure, **frame),
        marks("nodes", "rect", corners, shaded, name="shade", **tint),
        marks("nodes", "rect", corners | about, name="node", cursor="pointer", **box),
        marks("nodes", "text", lines | about, cursor="pointer", opacity=dimmed, **centred),
        marks("nodes", "point", at("right", "top"), weak, name="weak", **flag),
        marks("levels", "text", lines, align="left", opacity=0.75, **centred),
        marks("key", "rule", at("left", "y", "x2", "y2"), where("datum.r"), **line),
        marks("key", "rect", corners, where("datum.status"), **box),
        marks("key", "rect", corners, shaded, stroke=GREY, strokeWidth=0.5, **tint),
        marks("key", "point", at(), weak, **flag),
        marks("key", "text", at("right", text="text"), align="left", dx=5),
        marks(
            "caption", "text", at(text="text"), caption, align="left", opacity=0.75, lineHeight=14
        ),
        marks("footnote", "text", at(text="text"), align="left"),
    ]
    return {"layer": layers}
