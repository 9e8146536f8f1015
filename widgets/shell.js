// Keeps the keys that are pressed in a workbench from JupyterLab's shortcuts.

// Saving always reaches the notebook; running the cell does unless a control has the focus.
function isForNotebook({ key, ctrlKey, metaKey, shiftKey, target }, bench) {
  if (key === "s") return ctrlKey || metaKey;
  return key === "Enter" && shiftKey && target === bench;
}

function render({ el, signal }) {
  const listen = (type, act) => {
    const inside = (event) => {
      const bench = el.closest(".fs-workbench");
      if (bench?.contains(event.target)) act(event, bench);
    };
    // The window hears an event before JupyterLab does.
    addEventListener(type, inside, { capture: true, signal });
  };
  // On the target itself, since shortcuts match the focused element before its ancestors.
  listen("keydown", (event, bench) =>
    event.target.toggleAttribute("data-lm-suppress-shortcuts", !isForNotebook(event, bench)));
  // A click on a chart would otherwise hand the focus, and so the keys, to the cell.
  listen("pointerdown", (_, bench) => (bench.tabIndex = -1));
}

export default { render };
