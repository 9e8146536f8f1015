// The Data panel's controls: the file and its options, its blocks, and the block that is open.
// Rows are built once per file and then updated, so that no click or focus is lost to a redraw.

const PIECE = 2 ** 22; // A Jupyter server refuses messages above 10 MB.
const ENCODINGS = {
  "utf-8": "UTF-8", cp1252: "Western", cp1250: "Central European", cp1251: "Cyrillic", cp1253: "Greek",
  cp1254: "Turkish", cp1255: "Hebrew", cp1256: "Arabic", cp1257: "Baltic", mac_roman: "Mac Western", cp932: "Japanese",
  gb18030: "Chinese, simplified", big5: "Chinese, traditional", cp949: "Korean", "utf-16": "UTF-16",
};

const button = (text, title, onclick, more = {}) => element("button", { title, onclick, ...more }, text);
const heading = (...texts) => element("tr", {}, ...texts.map((text) => element("th", {}, text)));
const tick = (ariaLabel, act) => element("input", { type: "checkbox", ariaLabel, onchange: ({ target }) => act(target.checked) });
const write = (node, text) => {
  if (node.textContent !== text) node.textContent = node.title = text;
};

function uploadButton(model) {
  let acknowledge;
  model.on("msg:custom", () => acknowledge?.());
  return filePicker("Upload a file", "CSV, Excel, SPSS, SAS, Stata or Parquet", async (file) => {
    for (let start = 0; start < Math.max(file.size, 1); start += PIECE) {
      const received = new Promise((resolve) => (acknowledge = resolve));
      const piece = await file.slice(start, start + PIECE).arrayBuffer();
      model.send({ do: "upload", name: file.name, start, size: file.size }, undefined, [piece]);
      await received;
      if (file.size > model.get("limit")) return;
    }
  });
}

// A labelled control for one option: a list if `choices` is given, and otherwise a box.
function optionControl(model, name, label, title, { choices, placeholder = "" }) {
  const input = choices ? element("select") : element("input", { type: "text", placeholder });
  const node = element("label", { className: `fs-${name}`, title }, label, input);
  let offered, shown;
  input.ariaLabel = label;
  input.onchange = () => {
    if (input.value !== shown) model.send({ do: "option", name, value: (shown = input.value) });
  };
  // In JupyterLab, Enter alone fires no change.
  input.onkeydown = ({ key }) => {
    if (key === "Enter") input.onchange();
  };
  const update = (options) => {
    node.hidden = !(name in options);
    if (node.hidden) return;
    if (choices) {
      const pairs = new Map(choices(options));
      if (!pairs.has(options[name])) pairs.set(options[name], options[name]);
      if (offered !== (offered = JSON.stringify([...pairs]))) {
        input.replaceChildren(...[...pairs].map(([value, text]) => new Option(text, value)));
      }
    } else if (input === document.activeElement && input.value !== shown) return; // Still typing.
    input.value = shown = options[name];
  };
  return { node, update };
}

function blockRow(model, { name }, open) {
  const box = tick(`Analyse block ${name}`, (on) => model.send({ do: "block", name, on }));
  const [scale, role, reason] = [0, 1, 2].map(() => element("td"));
  const opener = button(name, `Open ${name}`, null, { className: "fs-opener" });
  const node = element("tr", {}, element("td", {}, box), element("td", {}, opener), scale, role, reason);
  node.onclick = ({ target }) => {
    if (target !== box) open(name);
  };
  const update = (block, isOpen) => {
    box.checked = block.used > 0;
    box.indeterminate = block.used > 0 && block.used < block.size;
    box.disabled = !block.columns.some((column) => column.usable);
    write(scale, block.scale);
    write(role, block.used ? `${block.used} item${block.used === 1 ? "" : "s"}` : "set aside");
    write(reason, block.reason);
    node.classList.toggle("fs-open", isOpen);
    node.classList.toggle("fs-aside", !block.used);
    opener.ariaExpanded = isOpen;
  };
  return { node, update };
}

function orderEditor(model, block) {
  const words = [...block.words];
  const [list, state] = [element("ol"), element("span")];
  const confirm = button("Confirm", "Code the answers from 1 up in this order.", () => model.send({ do: "order", name: block.name, words }));
  let saved = block;
  const show = () => {
    const changed = JSON.stringify(words) !== JSON.stringify(saved.words);
    list.querySelectorAll("span").forEach((span, place) => write(span, words[place]));
    write(state, changed ? "changed" : saved.proposed ? "proposed" : "in use");
    confirm.disabled = !changed && !saved.proposed;
  };
  const mover = (place, step, text, way) => {
    const swap = () => {
      [words[place], words[place + step]] = [words[place + step], words[place]];
      show();
    };
    const more = { disabled: words[place + step] === undefined, ariaLabel: `Move answer ${place + 1} ${way}` };
    return button(text, `Move this answer ${way}.`, swap, more);
  };
  list.append(...words.map((_, place) => element("li", {}, mover(place, -1, "↑", "up"), mover(place, 1, "↓", "down"), `${place + 1}`, element("span"))));
  const turn = button("Turn round", "Make the highest answer the lowest.", () => {
    words.reverse();
    show();
  });
  const node = element("div", { className: "fs-order" }, element("div", {}, element("b", {}, "Answer order"), state), element("div", {}, turn, confirm), list);
  const update = (now) => {
    if (JSON.stringify(now.words) !== JSON.stringify(saved.words)) words.splice(0, Infinity, ...now.words);
    saved = now;
    show();
  };
  return { node, update };
}

function blockDetail(model, block) {
  const boxes = block.columns.map(({ name }) => [
    tick(`Analyse ${name}`, (on) => model.send({ do: "item", name, on })),
    tick(`Reverse ${name}`, (on) => model.send({ do: "reversed", name, on })),
  ]);
  const rows = block.columns.map(({ name, wording }, j) =>
    element("tr", {}, ...boxes[j].map((box) => element("td", {}, box)), element("td", { title: `${name}  ${wording}` }, `${name}  ${wording}`)));
  const order = block.words.length ? orderEditor(model, block) : null;
  const table = element("div", { className: "fs-columns" }, element("table", {}, heading("Item", "Reverse", "Column"), ...rows));
  const update = (now) => {
    now.columns.forEach((column, j) => {
      Object.assign(boxes[j][0], { checked: column.item, disabled: !column.usable });
      Object.assign(boxes[j][1], { checked: column.item && column.reversed, disabled: !column.item });
    });
    order?.update(now);
  };
  return { nodes: order ? [order.node, table] : [table], update };
}

// Returns what needs the user's attention most: a text, whether it is a stop, and its buttons.
function status(model, open) {
  const { refused, summary, decoding = [] } = model.get("options");
  const [refusal, suspects] = [model.get("refusal"), model.get("suspects")];
  const giveUp = ["Keep the open data", "Leave this file unread.", () => model.send({ do: "give_up" })];
  if (refused) return [`${refused} is not open yet. Change an option to try again.`, true, [giveUp]];
  const settle = (missing) => () => model.send({ do: "suspects", missing });
  const verdicts = [["Treat as missing", "These values mean no answer.", settle(true)], ["Real answers", "Analyse these values.", settle(false)]];
  if (refusal) return [refusal, true, suspects.length ? verdicts : []];
  const waiting = model.get("blocks").find((block) => block.proposed && block.used);
  if (waiting) {
    const text = `The order of the answers in ${waiting.name} is proposed from their correlations, and may be upside down. Put the lowest first, and confirm.`;
    return [text, true, [["Show the order", "Open this block.", () => open(waiting.name)]]];
  }
  if (suspects.length) return [`The items hold ${suspects.join(" and ")}, which may mean “no answer”. The analysis waits for your word.`, true, verdicts];
  return [[`${summary ?? ""}.`, ...decoding].join(" "), false, []];
}

// The lines above grow and shrink with the results, which must not move a tick under the pointer.
function holdStill(el) {
  const above = () => [el.closest(".fs-workbench")?.querySelector(".fs-summary"), el.closest(".fs-panel")?.querySelector(".fs-lead")].filter(Boolean);
  el.onpointerenter = () => above().forEach((line) => Object.assign(line.style, { height: `${line.getBoundingClientRect().height}px`, overflow: "auto" }));
  el.onpointerleave = () => above().forEach((line) => Object.assign(line.style, { height: "", overflow: "" }));
}

function render({ model, el }) {
  const named = (names) => names.map((name) => [name, name]);
  const control = (...given) => optionControl(model, ...given);
  const controls = [
    control("id", "Id", "The column that says who each row is.", { choices: ({ ids }) => [["", "row numbers"], ...named(ids)] }),
    control("missing_codes", "Missing codes", 'Numbers or texts that mean no answer; "none" if all are real.', { placeholder: "99, UNK" }),
    control("sample_size", "Sample size", "The number of cases behind the correlations.", {}),
    control("sheet", "Sheet", "Automatic: the largest that is not hidden.", { choices: ({ sheets }) => [["", "automatic"], ...named(sheets)] }),
    control("encoding", "Encoding", "Change it if letters look wrong.", { choices: () => [["", "automatic"], ...Object.entries(ENCODINGS)] }),
  ];
  const retries = [
    control("items", "Items", "Names, patterns or ranges, with commas.", { placeholder: "Q1_*, A1:A9" }),
    control("scale", "Answer order", "The answer words, lowest first, with commas or semicolons.", { placeholder: "never, sometimes, often" }),
  ];
  const files = element("select", { className: "fs-file", ariaLabel: "File", title: "Files beside the notebook." });
  files.onchange = () => {
    model.send({ do: "file", value: files.value });
    files.value = "";
  };
  const [message, actions, why] = [element("span"), element("span"), element("p")];
  const strip = element("div", { className: "fs-strip", role: "status" }, message, actions);
  const [table, detail] = [element("table"), element("div", { className: "fs-detail" })];
  const panes = element("div", { className: "fs-panes" }, element("div", { className: "fs-blocks" }, table), detail);
  const caption = element("div", { className: "fs-caption" }); // In full, what its row cuts short.
  const retry = element("div", { className: "fs-retry" }, why, ...retries.map(({ node }) => node));
  const built = {};
  const isNew = (part, from) => built[part] !== (built[part] = JSON.stringify(from));
  let rows, opened, openName;
  const open = (name) => {
    openName = name;
    draw();
  };

  function draw() {
    const [options, blocks] = [model.get("options"), model.get("blocks")];
    [...controls, ...retries].forEach(({ update }) => update(options));
    files.hidden = !options.files?.length;
    if (isNew("files", options.files)) files.replaceChildren(new Option("Choose a file", ""), ...(options.files ?? []).map((name) => new Option(name)));
    const [text, isStop, buttons] = status(model, open);
    write(message, text);
    strip.classList.toggle("fs-stop", isStop);
    if (isNew("actions", [text, buttons])) actions.replaceChildren(...buttons.map((given) => button(...given)));
    write(why, model.get("refusal"));
    retry.hidden = !options.refused;
    panes.hidden = caption.hidden = Boolean(options.refused) || !blocks.length;
    if (isNew("blocks", blocks.map(({ name }) => name))) {
      rows = blocks.map((block) => blockRow(model, block, open));
      table.replaceChildren(heading("", "Block", "Scale", "Role", "Why"), ...rows.map(({ node }) => node));
      const first = blocks.find((block) => block.used && block.proposed) ?? blocks.find((block) => block.used);
      openName = first?.name;
      // A file may begin with many columns that are not items.
      requestAnimationFrame(() => {
        const row = table.querySelector(".fs-open");
        table.parentNode.scrollTop = row && row.offsetTop > 140 ? row.offsetTop - 70 : 0;
      });
    }
    blocks.forEach((block, j) => rows[j].update(block, block.name === openName));
    const block = blocks.find(({ name }) => name === openName);
    if (isNew("detail", block && [block.words.length, block.columns.map(({ name, wording }) => [name, wording])])) {
      opened = block && blockDetail(model, block);
      detail.replaceChildren(...(opened?.nodes ?? []));
    }
    opened?.update(block);
    write(caption, block ? `${[block.name, block.scale].filter(Boolean).join(", ")}: ${block.reason}.` : "");
  }

  el.classList.add("fs-picker");
  el.dataset.lmSuppressShortcuts = true;
  el.append(element("div", { className: "fs-options" }, uploadButton(model), files, ...controls.map(({ node }) => node)), strip, panes, caption, retry);
  holdStill(el);
  for (const trait of ["blocks", "options", "suspects", "refusal", "answered"]) model.on(`change:${trait}`, draw);
  draw();
}

export default { render };
