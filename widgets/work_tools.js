// Undo and Redo for the workbench around this widget, and the notice on keeping its settings.

const SLIDERS = ".noUi-target, input[type=range]";
// These have an undo of their own.
const EDITORS = "textarea, input:not([type=checkbox], [type=radio], [type=range], [type=file]), [contenteditable=true], .fs-grid";

function watchDrags(model, isInside, signal) {
  let isDragging = false;
  const report = (now) => {
    if (now !== isDragging) model.send({ do: now ? "begin" : "end" });
    isDragging = now;
  };
  const on = (type, act) => window.addEventListener(type, act, { capture: true, signal });
  on("pointerdown", ({ target }) => report(isInside(target) && Boolean(target.closest(SLIDERS))));
  for (const type of ["pointerup", "pointercancel"]) on(type, () => report(false));
}

function watchKeys(model, isInside, signal) {
  // A click on a chart leaves the focus outside the workbench, so the last click counts too.
  let clickedInside = false;
  const options = { capture: true, signal };
  window.addEventListener("pointerdown", ({ target }) => (clickedInside = isInside(target)), options);
  window.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!(event.ctrlKey || event.metaKey) || event.altKey || key.toLowerCase() !== "z") return;
    if (target.closest(EDITORS) || !(isInside(target) || clickedInside)) return;
    event.preventDefault();
    event.stopPropagation();
    model.send({ do: event.shiftKey ? "redo" : "undo" });
  }, options);
}

function render({ model, el, signal }) {
  const button = (text, title, action) => element("button", { title, onclick: () => model.send({ do: action }) }, text);
  const undo = button("Undo", "Take back the last change, in any panel (Ctrl+Z).", "undo");
  const redo = button("Redo", "Make the change that was taken back (Ctrl+Shift+Z).", "redo");
  const afresh = button("Start afresh", "Return to the opening settings. Undo takes it back.", "afresh");
  const story = element("p");
  const sheet = element("div", { className: "fs-keeping-sheet", popover: "auto", role: "status" }, story, afresh);
  const kept = element("button", { className: "fs-keeping", popoverTargetElement: sheet });
  sheet.addEventListener("beforetoggle", () => {
    const { bottom, right } = kept.getBoundingClientRect();
    Object.assign(sheet.style, { top: `${bottom + 4}px`, left: `${Math.max(right - 340, 0)}px` });
  });
  afresh.addEventListener("click", () => sheet.hidePopover());

  let told;
  const draw = () => {
    undo.ariaDisabled = !model.get("can_undo"); // A disabled button would drop the focus.
    redo.ariaDisabled = !model.get("can_redo");
    const notice = model.get("notice");
    kept.hidden = !notice;
    if (!notice) return;
    kept.textContent = notice.label;
    kept.dataset.kind = notice.kind;
    kept.title = story.textContent = notice.text;
    if (notice.kind !== "quiet" && told !== notice.text && kept.offsetWidth) {
      told = notice.text;
      sheet.togglePopover(true);
    }
  };
  const shown = new ResizeObserver(draw); // The sheet needs the button's place on the page.
  shown.observe(kept);
  signal.addEventListener("abort", () => shown.disconnect());

  const isInside = (node) => Boolean(el.closest(".fs-workbench")?.contains(node));
  watchDrags(model, isInside, signal);
  watchKeys(model, isInside, signal);
  el.classList.add("fs-work-tools");
  el.append(kept, sheet, undo, redo);
  for (const trait of ["can_undo", "can_redo", "notice"]) model.on(`change:${trait}`, draw);
  draw();
}

export default { render };
