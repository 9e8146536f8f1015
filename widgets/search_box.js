// Looks like an ipywidgets text box, and holds no state.

function render({ model, el }) {
  const id = `fs-search-${Math.random()}`;
  const input = element("input", { id, type: "text", className: "widget-input", placeholder: "ids, or row 17" });
  input.onchange = () => model.send({ search: input.value });
  // In JupyterLab, Enter alone fires no change.
  input.onkeydown = ({ key }) => {
    if (key === "Enter") input.onchange();
  };
  el.dataset.lmSuppressShortcuts = true;
  el.title = "Type ids, with commas between, and press Enter. They are marked in every view; one id alone is shown among its neighbours.";
  el.classList.add("jupyter-widgets", "widget-inline-hbox", "widget-text");
  el.append(element("label", { className: "widget-label", htmlFor: id }, "Find"), input);
  return onUnsaved(model, (text) => {
    if (input !== document.activeElement) input.value = text;
  });
}

export default { render };
