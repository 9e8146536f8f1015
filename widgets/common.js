// Put in front of each widget's own module.

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Returns a function that asks the kernel for a file and downloads the reply.
function downloader(model) {
  const asked = new Map(); // A second view of the same widget must not download too.
  model.on("msg:custom", (message, buffers) => {
    const name = asked.get(message.id);
    if (!asked.delete(message.id) || !buffers.length) return;
    const href = URL.createObjectURL(new Blob(buffers));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
  return (save, name) => {
    const id = Math.random();
    asked.set(id, name);
    model.send({ save, id });
  };
}

// Asks the kernel for content that is no part of the saved state, and hands it and each later
// version to `take`. Returns a function that stops listening.
function onUnsaved(model, take) {
  const receive = (message) => "unsaved" in message && take(message.unsaved);
  model.on("msg:custom", receive);
  model.send({ ask: true });
  return () => model.off("msg:custom", receive);
}

// Returns a button that hands a chosen file to `take`.
function filePicker(text, title, take) {
  const input = element("input", { type: "file", hidden: true });
  input.onchange = async () => {
    const [file] = input.files;
    if (file) await take(file);
    input.value = "";
  };
  return element("span", {}, element("button", { title, onclick: () => input.click() }, text), input);
}

// Returns a button that opens a sheet below itself. A popover lies above the whole page, so no
// container can clip it, and it closes on Escape or a click elsewhere.
function menuButton(text, title, findSheet, signal) {
  const button = element("button", { title, className: "fs-opens" }, text);
  const place = () => {
    const sheet = button.popoverTargetElement;
    if (!sheet) return;
    const { bottom, right } = button.getBoundingClientRect();
    sheet.style.inset = `${bottom + 3}px ${document.documentElement.clientWidth - right}px auto auto`;
  };
  button.onclick = () => {
    button.popoverTargetElement = findSheet();
    button.popoverTargetElement.popover ??= "auto";
    place();
  };
  for (const type of ["scroll", "resize"]) addEventListener(type, place, { capture: true, signal });
  return button;
}
