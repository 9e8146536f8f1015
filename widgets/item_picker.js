// Uploads a file, and lists its columns with ticks for items and reverse keys.

const PIECE = 2 ** 22; // A Jupyter server refuses messages above 10 MB.

function render({ model, el }) {
  let acknowledge;
  model.on("msg:custom", () => acknowledge?.());
  const upload = filePicker("Upload a file", "CSV, Excel, SPSS, Stata or Parquet", async (file) => {
    for (let start = 0; start < Math.max(file.size, 1); start += PIECE) {
      const received = new Promise((resolve) => (acknowledge = resolve));
      model.send({ name: file.name, start, size: file.size }, undefined, [await file.slice(start, start + PIECE).arrayBuffer()]);
      await received;
      if (file.size > model.get("limit")) return;
    }
  });
  const table = element("table");
  const draw = () => {
    const focused = table.contains(document.activeElement) && document.activeElement.ariaLabel;
    const tick = (column, key, label, disabled) => {
      const onchange = ({ target }) => model.send({ column: column.name, key, on: target.checked });
      return element("td", {}, element("input", { type: "checkbox", checked: column[key], ariaLabel: `${label} ${column.name}`, disabled, onchange }));
    };
    const rows = model.get("columns").map((column) =>
      element("tr", {}, tick(column, "item", "Analyse", !column.numeric), tick(column, "reversed", "Reverse", !column.item),
        element("td", { title: column.text }, column.text)));
    const head = element("tr", {}, ...["Item", "Reverse", "Column"].map((text) => element("th", {}, text)));
    table.replaceChildren(...(rows.length ? [head, ...rows] : []));
    [...table.querySelectorAll("input")].find((input) => input.ariaLabel === focused)?.focus();
  };
  model.on("change:columns", draw);
  model.on("change:refusals", draw);
  draw();
  el.classList.add("fs-picker");
  el.dataset.lmSuppressShortcuts = true;
  el.append(upload, element("div", {}, table));
}

export default { render };
