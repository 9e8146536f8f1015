"""Every message in the source is read as the screen would show it."""

import ast
import re
from pathlib import Path

import pytest

import factorscope as fs
from factorscope.assets import asset
from factorscope.workbench.widgets import remedies
from factorscope.workbench.widgets.remedies import on_screen

SOURCE = Path(fs.__file__).parent
FOLDERS = ("analyses", "core", "data", "execution", "models", "reading", "workbench")
PYTHON = re.compile(r"\w=|\b[a-z]+_[a-z]+\b|\bfs\.|\w\(\)|\b[Pp]ass \w")
# No control can bring these about, or they are no messages.
ONLY_FROM_PYTHON = (
    "Name the fits to compare",
    "Lower n_pop",
    "Lower n_samples",
    "Cannot tabulate",
    "tau_prior must be",
    "qe applies only",
    "Invariance compares groups",
    "equal and free are about groups",
    "This fit has no groups",
    "their groups differ",
    "A correlation matrix must be square",
    "data must be a DataFrame",
    "is not among the other columns",
    "is not among the non-item columns",
    "These items are not numeric",
    "fs.embed needs",
    "Give phi or second_order",
    "residual_pairs:",
    "Pass it to fs.efa as target",
    "This Q leaves some loadings",
    "Only one of the two tables records",
    "Ordinal omega needs at most",
    "fit must be a hierarchy",
    "X cannot use missing=",
    "the modifier X()",  # Quotes the user's syntax.
    ".factorize()",  # Lines of a script, as is the next.
    "fs.Dataset((given",
)


def texts(node):
    """Yield the strings under a node, without docstrings and with a word for each field."""
    if isinstance(node, ast.JoinedStr):
        text = "".join(p.value if isinstance(p, ast.Constant) else "X" for p in node.values)
        yield text.replace("cor=X", "cor='polychoric'").replace(".X ", ". ")
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts(child)


def test_no_message_reaches_the_screen_in_python():
    files = [file for folder in FOLDERS for file in (SOURCE / folder).rglob("*.py")]
    files.remove(Path(remedies.__file__))  # It quotes what it replaces.
    messages = [t for file in files for t in texts(ast.parse(file.read_text("utf-8"))) if " " in t]
    messages = [re.sub(r"<\w+ [^<>]*>", "", message) for message in messages]  # HTML tags.
    messages = [m for m in messages if not any(start in m for start in ONLY_FROM_PYTHON)]
    assert sum(bool(PYTHON.search(message)) for message in messages) > 20
    assert [shown for shown in map(on_screen, messages) if PYTHON.search(shown)] == []


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (
            'k_max is 9, but 6 items identify 3. Lower it or use method="pca".',
            "The depth is 9, but 6 items identify 3. "
            "Lower the Depth or set Method to PCA under Settings.",
        ),
        ('Use estimator="mlr".', "Set Estimator to MLR in Compare."),
        (
            "free has x1 | t9, which is no parameter of the model.",
            "The freed parameters include x1 | t9, which this model lacks. "
            "Press Tie all in Groups.",
        ),
        ('Use cor="pearson".', "Set Correlations to Pearson under Settings."),
        (
            "It needs the size. Pass n_obs.",
            "It needs the size. Enter the Sample size in the Data panel.",
        ),
    ],
)
def test_a_remedy_says_where_its_control_is(message, shown):
    assert on_screen(message) == shown


def test_the_controls_of_the_data_panel_exist():
    picker = asset("widgets", "item_picker.js").read_text("utf-8")
    for control, _ in remedies._CONTROLS.values():
        label = control.removeprefix("the ").rsplit(" ", 1)[0]
        assert f'"{label}"' in picker
