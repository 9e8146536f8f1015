// A tick for each column that can be an outcome.

function render({ model, el }) {
  const list = () => {
    el.replaceChildren(element("b", {}, "Outcomes"), ...model.get("columns").map((name) => {
      const box = element("input", { type: "checkbox", value: name });
      box.onchange = () => model.send({ name, on: box.checked });
      return element("label", { title: name }, box, name);
    }));
    tick();
  };
  const tick = () => el.querySelectorAll("input").forEach((box) => (box.checked = model.get("chosen").includes(box.value)));
  el.classList.add("fs-outcome-list");
  model.on("change:columns", list);
  model.on("change:chosen", tick);
  list();
}

export default { render };
