// A table of Q codes. Each state has its own symbol, so colour is never the only cue.

const STATES = {
  1: { symbol: "●", word: "free", about: "estimated" },
  0: { symbol: "0", word: "zero", about: "fixed at zero" },
  [-1]: { symbol: "?", word: "open", about: "the data decide" },
};
const NEXT = { [-1]: 1, 1: 0, 0: -1 };
const TYPED = { 1: 1, 0: 0, "-": -1, "?": -1, Delete: -1, Backspace: -1 };
const MOVES = {
  ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
  PageUp: [-10, 0], PageDown: [10, 0], Home: [0, -1e6], End: [0, 1e6],
};
const HELP = "Click or Space cycles, drag paints, arrows move, 1, 0 and ? set, Ctrl+Z undoes, Ctrl+V pastes.";

class Grid {
  constructor(model) {
    this.model = model;
    this.symmetric = model.get("symmetric");
    this.past = [];
    this.future = [];
    this.focus = [0, 0];
    this.saved = JSON.stringify(model.get("grid"));
    this.grid = JSON.parse(this.saved);
    this.table = element("table", { role: "grid", ariaLabel: this.symmetric ? "Residual pairs" : "Q matrix", title: HELP });
    this.table.classList.toggle("fs-square", this.symmetric);
    this.listen();
    this.draw();
  }

  // Rebuilds the table only when its rows or columns change; otherwise touches changed cells.
  draw() {
    const { items, factors, cells } = this.grid;
    const shape = JSON.stringify([items, factors, this.model.get("wording")]);
    if (shape !== this.shape) this.build();
    this.shape = shape;
    cells.forEach((row, i) => row.forEach((_, j) => this.show(i, j)));
  }

  build() {
    const { items, factors } = this.grid;
    const wording = new Map(Object.entries(this.model.get("wording")));
    const hadFocus = document.activeElement?.matches("td") && this.table.contains(document.activeElement);
    this.nodes = items.map((_, i) => factors.map((_, j) => element("td", { role: "gridcell", tabIndex: -1, place: [i, j] })));
    const rows = items.map((item, i) => {
      const words = wording.get(item) ?? item;
      const text = this.symmetric || words === item ? item : `${item}  ${words}`;
      return element("tr", {}, element("th", { scope: "row", title: words }, text), ...this.nodes[i]);
    });
    const head = element("tr", {}, element("th"), ...factors.map((name, j) => this.heading(name, j)));
    this.table.replaceChildren(element("thead", {}, head), element("tbody", {}, ...rows));
    this.move(...this.focus, hadFocus);
  }

  heading(name, j) {
    if (this.symmetric) return element("th", { scope: "col" }, element("span", {}, name));
    const input = element("input", { value: name, title: name, ariaLabel: `Name of factor ${j + 1}` });
    input.onchange = () => {
      const typed = input.value.trim();
      if (!input.isConnected || !typed || this.grid.factors.includes(typed)) input.value = name;
      else this.change(() => (this.grid.factors[j] = typed));
    };
    input.onkeydown = ({ key }) => key === "Enter" && this.move(0, j);
    const remove = element("button", { title: `Remove ${name}`, ariaLabel: `Remove ${name}` }, "×");
    remove.disabled = this.grid.factors.length === 1;
    remove.onclick = () => this.change(() => [this.grid.factors, ...this.grid.cells].forEach((row) => row.splice(j, 1)));
    return element("th", { scope: "col" }, remove, input);
  }

  show(i, j) {
    const node = this.nodes[i][j];
    const state = this.symmetric && i === j ? { symbol: "", word: "none" } : STATES[this.grid.cells[i][j]];
    if (node.dataset.state === state.word) return;
    node.dataset.state = state.word;
    node.textContent = state.symbol;
    node.ariaLabel = `${this.grid.items[i]}, ${this.grid.factors[j]}: ${state.word}`;
  }

  set(i, j, code) {
    if (this.symmetric && i === j) return;
    for (const [a, b] of this.symmetric ? [[i, j], [j, i]] : [[i, j]]) {
      this.grid.cells[a][b] = code;
      this.show(a, b);
    }
  }

  move(i, j, takeFocus = true) {
    const within = (value, count) => Math.max(0, Math.min(value, count - 1));
    this.table.querySelector("td[tabindex='0']")?.setAttribute("tabindex", -1);
    this.focus = [within(i, this.nodes.length), within(j, this.nodes[0].length)];
    const node = this.nodes[this.focus[0]][this.focus[1]];
    node.tabIndex = 0;
    if (takeFocus) node.focus();
  }

  addFactor() {
    let number = this.grid.factors.length + 1;
    while (this.grid.factors.includes(`F${number}`)) number++;
    this.change(() => {
      this.grid.factors.push(`F${number}`);
      this.grid.cells.forEach((row) => row.push(-1));
    });
  }

  // Makes the current table one undoable step. Returns whether anything had changed.
  record() {
    const now = JSON.stringify(this.grid);
    if (now === this.saved) return false;
    this.past = [...this.past.slice(-200), this.saved];
    this.future = [];
    this.saved = now;
    return true;
  }

  change(edit) {
    edit();
    if (this.record()) this.publish();
  }

  publish() {
    this.draw();
    this.model.set("grid", JSON.parse(this.saved));
    this.model.save_changes();
  }

  travel(from, to) {
    if (!from.length) return;
    to.push(this.saved);
    this.saved = from.pop();
    this.grid = JSON.parse(this.saved);
    this.publish();
  }

  receive() {
    const text = JSON.stringify(this.model.get("grid"));
    if (text !== this.saved) {
      const before = JSON.stringify(this.grid.items);
      this.grid = JSON.parse(text);
      this.record();
      if (before !== JSON.stringify(this.grid.items)) this.past = [];
    }
    this.draw();
  }

  listen() {
    const { table } = this;
    let brush;
    table.onpointerdown = ({ target: { place }, button }) => {
      if (!place || button) return;
      this.move(...place);
      brush = NEXT[this.grid.cells[place[0]][place[1]]];
      this.set(...place, brush);
      addEventListener("pointerup", () => this.change(() => (brush = undefined)), { once: true });
    };
    table.onpointerover = ({ target: { place } }) => {
      if (!place || brush === undefined) return;
      // A quick drag skips cells, so paint the line from the last one.
      const steps = Math.max(...place.map((end, axis) => Math.abs(end - this.focus[axis])));
      for (let step = 1; step <= steps; step++) {
        this.set(...place.map((end, axis) => Math.round(this.focus[axis] + ((end - this.focus[axis]) * step) / steps)), brush);
      }
      this.move(...place);
    };
    table.onkeydown = (event) => {
      const { key, target: { place } } = event;
      const command = event.ctrlKey || event.metaKey;
      if (!place) return;
      if (command && /^[zy]$/i.test(key)) {
        const forward = event.shiftKey || key === "y";
        this.travel(forward ? this.future : this.past, forward ? this.past : this.future);
      } else if (command) return;
      else if (key in MOVES) this.move(place[0] + MOVES[key][0], place[1] + MOVES[key][1]);
      else if (key in TYPED) this.change(() => this.set(...place, TYPED[key]));
      else if (key === " " || key === "Enter") this.change(() => this.set(...place, NEXT[this.grid.cells[place[0]][place[1]]]));
      else return;
      event.preventDefault();
      event.stopPropagation();
    };
  }
}

function render({ model, el, signal }) {
  const grid = new Grid(model);
  const download = downloader(model);
  const action = (text, title, onclick) => element("button", { title, onclick }, text);
  const tools = [
    action("Undo", "Take back the last change (Ctrl+Z)", () => grid.travel(grid.past, grid.future)),
    action("Redo", "Make it again (Ctrl+Shift+Z)", () => grid.travel(grid.future, grid.past)),
    ...(grid.symmetric ? [] : [action("Add factor", "Add a column of open cells", () => grid.addFactor())]),
    filePicker("Open CSV", "Read a table with item and factor names", async (file) =>
      model.send({}, undefined, [await file.slice(0, 2 ** 24).arrayBuffer()])),
    action("Save CSV", "Download this table", () => download("csv", grid.symmetric ? "qe.csv" : "q.csv")),
  ];
  const legend = [1, 0, -1].map((code) => {
    const swatch = element("i", {}, STATES[code].symbol);
    swatch.dataset.state = STATES[code].word;
    return element("span", {}, swatch, STATES[code].about);
  });
  const message = element("div", { className: "fs-grid-message", role: "alert" });
  el.classList.add("fs-grid");
  el.dataset.lmSuppressShortcuts = true; // JupyterLab would take 0, 1 and the arrows for itself.
  el.append(
    element("div", { className: "fs-grid-bar" }, ...tools),
    element("div", { className: "fs-grid-cells" }, grid.table),
    element("div", { className: "fs-grid-bar" }, ...legend),
    message,
  );
  // A table cell is not editable, so browsers may aim the paste at the page instead.
  const paste = (event) => {
    if (!grid.table.contains(document.activeElement) || !document.activeElement.place) return;
    model.send({ paste: event.clipboardData.getData("text/plain"), at: grid.focus });
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("paste", paste, { signal, capture: true });
  model.on("change:grid", () => grid.receive());
  model.on("change:wording", () => grid.draw());
  model.on("change:message", () => (message.textContent = model.get("message")));
}

export default { render };
