function render({ model, el, signal }) {
  const download = downloader(model);
  const select = (ariaLabel, options) =>
    element("select", { ariaLabel, title: ariaLabel }, ...options.map(([value, text]) => element("option", { value }, text)));
  const tick = (title) => element("input", { type: "checkbox", title });
  const width = select("Figure width", [["", "as on screen"], ["single", "85 mm"], ["double", "175 mm"]]);
  const dpi = select("Resolution of a PNG", [["300", "300 dpi"], ["600", "600 dpi"], ["150", "150 dpi"]]);
  const [grey, subjects] = [tick("For print without colour"), tick("List every subject with id and rank")];
  const options = () => ({ width: width.value || null, dpi: +dpi.value, greyscale: grey.checked, subjects: subjects.checked });
  const file = (text, what, kind, title) =>
    element("button", { title, onclick: () => download({ what, kind, ...options() }, `${what}.${kind}`) }, text);
  const line = (heading, ...parts) => [element("b", {}, heading), element("span", {}, ...parts)];
  const figure = "The main figure of the panel in view";
  const tables = "All tables, in APA style";
  const report = "Findings, method, results, figures and tables, as a paper has them";
  const open = filePicker("Open", "Apply saved settings to these data", async (chosen) =>
    model.send({}, undefined, [await chosen.slice(0, 2 ** 23).arrayBuffer()]));
  const status = element("div", { className: "fs-status", role: "status" });
  const sheet = element("div", { className: "fs-menu" },
    ...line("Figure", ...["svg", "pdf", "png"].map((kind) => file(kind.toUpperCase(), "figure", kind, figure))),
    ...line("", width, dpi, element("label", {}, grey, "greyscale")),
    ...line("Tables", file("Excel", "tables", "xlsx", tables), file("Word", "tables", "docx", tables), file("LaTeX", "tables", "tex", tables)),
    ...line("Scores", file("CSV", "scores", "csv", "Everybody's scores in the hierarchy, with ids")),
    ...line("Report", file("HTML", "report", "html", report), file("Word", "report", "docx", report), element("label", {}, subjects, "with single subjects")),
    ...line("Page", file("With sliders", "sliders", "html", "The hierarchy and replication, to use without Python")),
    ...line("Script", file("Python", "analysis", "py", "A script that gives these results again")),
    ...line("Settings", file("Save", "settings", "json", "Settings, names, designs and models; no data"), open),
    status,
  );
  model.on("change:status", () => (status.textContent = model.get("status")));
  el.classList.add("fs-export");
  el.append(menuButton("Export", "Download figures, tables, scores, a report or the settings", () => sheet, signal), sheet);
}

export default { render };
