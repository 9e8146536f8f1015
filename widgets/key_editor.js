// The scales on the left, and the items of the chosen one on the right.

function render({ model, el }) {
  const cells = (texts) => texts.map((text) => element("td", {}, text));
  const table = (headings) => {
    const body = element("tbody");
    const head = element("tr", {}, ...headings.map(([text, title]) => element("th", { title }, text)));
    return [element("div", { className: "fs-key-box" }, element("table", {}, element("thead", {}, head), body)), body];
  };
  const [scaleBox, scaleRows] = table([
    ["Scale", "Click a scale to see its items."],
    ["Items", "How many items are ticked."],
    ["α", "Cronbach's alpha."],
    ["ω", "McDonald's omega, which lets the items' loadings differ. It needs three items."],
    ["r full", "The score's correlation with the score before your edits. Shared items raise it."],
  ]);
  const [itemBox, itemRows] = table([
    ["Use", "Untick an item to leave it out of this scale."],
    ["Reverse", "A reversed item counts from the other end of its answer scale."],
    ["Item", ""],
    ["r rest", "The item's correlation with the other items' score. Below zero, it opposes its scale."],
    ["α if dropped", "The scale's alpha without this item."],
    ["ω if dropped", "The scale's omega without this item."],
  ]);
  const facts = element("span", { className: "fs-key-facts" });
  const add = element("select", { ariaLabel: "Add an item", title: "Put another of the data's items in this scale" });
  add.onchange = () => model.send({ do: "use", scale: model.get("shown").scale, item: add.value, on: true });

  const tick = (action, scale, item, checked, ariaLabel, disabled) => {
    const box = element("input", { type: "checkbox", checked, ariaLabel, disabled });
    box.onchange = () => model.send({ do: action, scale, item, on: box.checked });
    return box;
  };
  // Rows are kept while they list the same things, so that an update loses no click and no focus.
  const fill = (body, entries, identity, build, update) => {
    if (body.identity !== identity) body.replaceChildren(...entries.map(build));
    body.identity = identity;
    entries.forEach((entry, i) => update(body.rows[i], entry));
  };
  const write = (line, first, texts) => texts.forEach((text, i) => (line.cells[first + i].textContent = text));

  function draw() {
    const { scales = [], items = [], spare = [], scale, about = "" } = model.get("shown");
    fill(scaleRows, scales, JSON.stringify(scales.map((s) => s.name)),
      (s) => element("tr", { onclick: () => model.send({ do: "show", scale: s.name }) },
        ...cells([element("button", { title: s.name }, s.name), "", "", "", ""])),
      (line, s) => {
        line.classList.toggle("fs-chosen", s.name === scale);
        write(line, 1, s.numbers);
      });
    fill(itemRows, items, JSON.stringify([scale, items.map((item) => item.name)]),
      ({ name, wording }) => element("tr", {}, ...cells([
        tick("use", scale, name, false, `Use ${name}`, false),
        tick("reverse", scale, name, false, `Reverse ${name}`, false),
        element("span", { title: wording }, element("b", {}, name), ` ${wording}`), "", "", ""])),
      (line, item) => {
        const [use, reverse] = line.querySelectorAll("input");
        Object.assign(use, { checked: item.used, disabled: item.needed, title: item.needed ? "A scale needs an item" : "" });
        Object.assign(reverse, { checked: item.reversed, disabled: !item.used });
        line.classList.toggle("fs-unused", !item.used);
        line.classList.toggle("fs-opposed", item.opposed);
        write(line, 3, item.numbers);
      });
    facts.textContent = facts.title = about;
    const identity = JSON.stringify(spare);
    if (add.identity !== identity) {
      add.replaceChildren(element("option", { value: "" }, "Add an item…"), ...spare.map(([value, text]) => element("option", { value }, text)));
    }
    Object.assign(add, { identity, disabled: !spare.length });
  }

  el.classList.add("fs-key-editor");
  el.append(scaleBox, element("div", { className: "fs-key-items" }, element("div", { className: "fs-key-about" }, facts, add), itemBox));
  model.on("change:shown", draw);
  draw();
}

export default { render };
