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
const SAME_GESTURE_MS = 1000; // Clicks on one cell within this time are one change.

class Grid {
  constructor(model) {
    this.model = model;
    this.symmetric = model.get("symmetric");
    this.past = [];
    this.future = [];
    this.focus = [0, 0];
    this.layer = "Loadings";
    this.saved = JSON.stringify(model.get("grid"));
    this.grid = JSON.parse(this.saved);
    this.table = element("table", { role: "grid", ariaLabel: this.symmetric ? "Residual pairs" : "Q matrix", title: HELP });
    this.table.classList.toggle("fs-square", this.symmetric);
    this.listen();
    this.draw();
  }

  // Rebuilds the table only when its size or rows change, so that focus and clicks survive.
  draw() {
    const { items, factors, cells } = this.grid;
    const { general } = this.model.get("estimates");
    const shape = JSON.stringify([items, factors.length, general, this.model.get("rows")]);
    if (shape !== this.shape) this.build(general);
    this.shape = shape;
    this.headings.forEach((heading, j) => heading.rename?.(factors[j]));
    cells.forEach((row, i) => row.forEach((_, j) => this.show(i, j)));
    this.generalNodes.forEach((node, i) => this.showEstimate(node, i, general));
  }

  build(general) {
    const { items, factors } = this.grid;
    const labels = this.model.get("rows");
    const hadFocus = this.table.contains(document.activeElement);
    const label = (i) => labels[i] ?? { name: items[i], text: items[i], title: items[i] };
    this.nodes = items.map((_, i) => factors.map((_, j) => element("td", { role: "gridcell", tabIndex: -1, place: [i, j] })));
    this.generalNodes = general ? items.map(() => element("td", { className: "fs-general" })) : [];
    this.headings = factors.map((_, j) =>
      this.symmetric ? element("th", { scope: "col", title: label(j).title }, element("span", {}, label(j).name)) : this.heading(j));
    const rows = items.map((_, i) => {
      const name = element("th", { scope: "row", title: label(i).title }, label(i).text);
      return element("tr", {}, name, ...this.nodes[i], ...this.generalNodes.slice(i, i + 1));
    });
    const head = element("tr", {}, element("th"), ...this.headings);
    if (general) head.append(element("th", { scope: "col", title: "The general factor, on which every item loads" }, general));
    this.table.replaceChildren(element("thead", {}, head), element("tbody", {}, ...rows));
    this.move(...this.focus, hadFocus);
  }

  heading(j) {
    const input = element("input", { ariaLabel: `Name of factor ${j + 1}` });
    input.onchange = () => {
      const typed = input.value.trim();
      const isTaken = this.grid.factors.some((name, other) => other !== j && name === typed);
      if (input.isConnected && typed && !isTaken) this.change(() => (this.grid.factors[j] = typed));
      else input.value = input.defaultValue;
      if (isTaken) this.say(`Another factor is called ${typed}.`);
    };
    input.onkeydown = ({ key }) => {
      if (key === "Escape") input.value = input.defaultValue;
      if (key === "Enter" || key === "Escape") this.move(0, j);
    };
    const remove = element("button", { disabled: this.grid.factors.length === 1 }, "×");
    remove.onclick = () => this.change(() => [this.grid.factors, ...this.grid.cells].forEach((row) => row.splice(j, 1)));
    const rename = (name) => {
      if (name === input.defaultValue) return; // Leaves alone what is being typed.
      input.title = input.value = input.defaultValue = name;
      remove.title = remove.ariaLabel = `Remove ${name}`;
    };
    return element("th", { scope: "col", rename }, remove, input);
  }

  show(i, j) {
    const node = this.nodes[i][j];
    const state = this.symmetric && i === j ? { symbol: "", word: "none" } : STATES[this.grid.cells[i][j]];
    const label = `${this.grid.items[i]}, ${this.grid.factors[j]}: ${state.word}`;
    if (node.ariaLabel !== label) {
      node.ariaLabel = label;
      Object.assign(node.dataset, { state: state.word, symbol: state.symbol });
    }
    if (!this.symmetric) this.showEstimate(node, i, this.grid.factors[j]);
  }

  showEstimate(node, i, factor) {
    const { factors = [], layers = {}, kept } = this.model.get("estimates");
    const j = factors.indexOf(factor);
    const value = (layers[this.layer] ?? layers.Loadings)?.[i]?.[j] ?? null;
    const text = value === null ? "" : value.toFixed(2).replace(/^-(?=0\.00)/, "").replace("0.", ".").replace("-", "−");
    node.classList.toggle("fs-kept", !!kept?.[i]?.[j]);
    if (node.textContent === text) return;
    node.textContent = text;
    const strength = Math.min(Math.abs(value), 1) * 0.6;
    node.style.backgroundColor = value < 0 ? `rgb(213 94 0 / ${strength})` : `rgb(31 127 192 / ${strength})`;
  }

  say(text) {
    this.model.set("message", text);
    this.model.save_changes();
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
    if (takeFocus) node.focus({ preventScroll: this.isPainting }); // Nothing moves under the pointer.
  }

  addFactor() {
    let number = this.grid.factors.length + 1;
    while (this.grid.factors.includes(`F${number}`)) number++;
    this.change(() => {
      this.grid.factors.push(`F${number}`);
      this.grid.cells.forEach((row) => row.push(-1));
    });
    const name = this.headings.at(-1).querySelector("input");
    name.focus();
    name.select();
  }

  // Makes the current table an undoable step, or the end of the last one if it `continues` that.
  record(continues = false) {
    const now = JSON.stringify(this.grid);
    if (now === this.saved) return false;
    if (!continues) this.past = [...this.past.slice(-200), this.saved];
    this.future = [];
    this.saved = now;
    return true;
  }

  // `cell` is given when one cell was cycled: on the way from ? to 0, the 1 is only passed.
  change(edit, cell, time) {
    const last = this.lastCycle;
    edit();
    const isRepeat = !!cell && last?.cell === String(cell) && time - last.time < SAME_GESTURE_MS;
    const continues = isRepeat && JSON.stringify(this.grid) !== this.past.at(-1);
    if (this.record(continues)) this.publish(continues);
    this.lastCycle = cell && { cell: String(cell), time };
  }

  publish(continues = false) {
    this.lastCycle = undefined;
    this.draw();
    this.model.set("continues", continues);
    this.model.set("message", "");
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
      this.lastCycle = undefined;
      if (before !== JSON.stringify(this.grid.items)) this.past = [];
    }
    this.draw();
  }

  listen() {
    const { table } = this;
    let brush;
    table.onpointerdown = ({ target: { place }, button }) => {
      if (!place || button) return;
      this.isPainting = true;
      this.move(...place);
      brush = NEXT[this.grid.cells[place[0]][place[1]]];
      this.set(...place, brush);
      const finish = ({ timeStamp }) => {
        const isClick = String(place) === String(this.focus);
        this.isPainting = false;
        this.change(() => (brush = undefined), isClick ? place : undefined, timeStamp);
      };
      addEventListener("pointerup", finish, { once: true });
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
      if (!place || event.ctrlKey || event.metaKey) return;
      if (key in MOVES) this.move(place[0] + MOVES[key][0], place[1] + MOVES[key][1]);
      else if (key in TYPED) this.change(() => this.set(...place, TYPED[key]));
      else if (key === " " || key === "Enter") {
        this.change(() => this.set(...place, NEXT[this.grid.cells[place[0]][place[1]]]), place, event.timeStamp);
      } else return;
      event.preventDefault();
      event.stopPropagation();
    };
  }

  undoByKey(event) {
    const { key, target } = event;
    const isTyping = target.matches("th input") && target.value !== target.defaultValue;
    if (isTyping || !(event.ctrlKey || event.metaKey) || !/^[zy]$/i.test(key)) return;
    if (event.shiftKey || key === "y") this.travel(this.future, this.past);
    else this.travel(this.past, this.future);
    event.preventDefault();
    event.stopPropagation();
  }
}

// Returns the list that chooses which numbers the cells show, and keeps the cells up to date.
function layerChooser(model, grid, el) {
  const list = element("select", { ariaLabel: "Numbers in the cells", title: "Which numbers the cells show" });
  list.onchange = () => {
    grid.layer = list.value;
    grid.draw();
  };
  const update = () => {
    const names = Object.keys(model.get("estimates").layers ?? {});
    if (String(names) !== String([...list.options].map((option) => option.value))) {
      list.replaceChildren(...names.map((name) => element("option", { selected: name === grid.layer }, name)));
    }
    list.hidden = !names.length;
    el.classList.toggle("fs-stale", model.get("stale"));
    grid.draw();
  };
  model.on("change:estimates", update);
  model.on("change:stale", update);
  update();
  return list;
}

function render({ model, el, signal }) {
  const grid = new Grid(model);
  const download = downloader(model);
  const action = (text, title, onclick) => element("button", { title, onclick }, text);
  const tools = [
    action("Undo", "Take back the last change of this grid (Ctrl+Z)", () => grid.travel(grid.past, grid.future)),
    action("Redo", "Make it again (Ctrl+Shift+Z)", () => grid.travel(grid.future, grid.past)),
    ...(grid.symmetric ? [] : [action("Add factor", "Add a column of open cells", () => grid.addFactor())]),
    filePicker("Open CSV", "Read a table with item and factor names", async (file) =>
      model.send({}, undefined, [await file.slice(0, 2 ** 24).arrayBuffer()])),
    action("Save CSV", "Download this table", () => download("csv", grid.symmetric ? "qe.csv" : "q.csv")),
  ];
  const legend = [1, 0, -1].map((code) => {
    const swatch = element("i");
    Object.assign(swatch.dataset, { state: STATES[code].word, symbol: STATES[code].symbol });
    return element("span", {}, swatch, STATES[code].about);
  });
  const message = element("div", { className: "fs-grid-message", role: "alert" });
  el.classList.add("fs-grid");
  el.dataset.lmSuppressShortcuts = true; // JupyterLab would take 0, 1 and the arrows for itself.
  el.append(
    element("div", { className: "fs-grid-bar" }, ...tools, layerChooser(model, grid, el)),
    element("div", { className: "fs-grid-cells" }, grid.table),
    element("div", { className: "fs-grid-bar" }, ...legend, message),
  );
  el.onkeydown = (event) => grid.undoByKey(event);
  el.onpointerdown = () => model.get("message") && grid.say("");
  // A table cell is not editable, so browsers may aim the paste at the page instead.
  const paste = (event) => {
    if (!grid.table.contains(document.activeElement) || !document.activeElement.place) return;
    model.send({ paste: event.clipboardData.getData("text/plain"), at: grid.focus });
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("paste", paste, { signal, capture: true });
  model.on("change:grid", () => grid.receive());
  model.on("change:rows", () => grid.draw());
  model.on("change:message", () => (message.textContent = model.get("message")));
}

export default { render };
