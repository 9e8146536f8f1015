"""A notebook that is saved with its widgets' state must hold no subject."""

import json
import subprocess
import sys

import nbformat

CELLS = [
    """import factorscope as fs
table = fs.simulate(n_factors=2, items_per_factor=4).responses.rename(index="person{}".format)
table = fs.Dataset(table, extra=table.iloc[:, :0].assign(site=[i % 2 for i in range(len(table))]))
wb = fs.explore(table, k_range=(1, 2), n_splits=10, n_boot=20, criteria="map", panel="Subjects")
wb""",
    """from factorscope.workbench.parts.catalogue import PANELS
for title in [*PANELS, "Subjects"]:
    wb.pin("level")
    wb.panel = title
    wb.chart()
    wb.redraw()
panel = wb._panels["Subjects"]
boxes = [panel.widget]
for box in boxes:
    boxes.extend(getattr(box, "children", ()))
search = next(box for box in boxes if "fs-search" in box._dom_classes)
search._handle_custom_msg({"search": "person7, person8, person-absent"}, [])
wb.chart()
wb.redraw()
assert set(wb.subjects) == {"person7", "person8"}, wb.subjects
assert "person-absent" in panel._notes.value, panel._lead.value
assert "person7" in str(panel._charts["ranks"]._content)
assert "person" not in str(wb._figure().spec()), "the still picture shows an id"
""",
]


def test_nbconvert_saves_no_id_score_or_rank(tmp_path):
    path = tmp_path / "a.ipynb"
    nbformat.write(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS))), path
    )
    command = ["nbconvert", "--execute", "--inplace", str(path)]
    subprocess.run([sys.executable, "-m", *command], check=True)
    notebook = nbformat.read(path, 4)
    saved = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"]
    states = [model["state"] for model in saved.values()]
    charts = {state["name"]: state["datasets"] for state in states if "datasets" in state}
    assert charts["hierarchy"]
    assert [charts[name] for name in ("subjects", "ranks", "ordering")] == [{}, {}, {}]
    everything = json.dumps([states, [cell.outputs for cell in notebook.cells]])
    assert [word for word in ("person7", "person8", "person-") if word in everything] == []
    assert not any(f'"person{digit}' in everything for digit in range(10))
