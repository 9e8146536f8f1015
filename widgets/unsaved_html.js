// Looks like an ipywidgets HTML area, and holds no state.

function render({ model, el }) {
  const content = element("div", { className: "widget-html-content" });
  el.classList.add("jupyter-widgets", "widget-inline-hbox", "widget-html");
  el.append(content);
  return onUnsaved(model, (markup) => (content.innerHTML = markup));
}

export default { render };
