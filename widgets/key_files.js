function render({ model, el }) {
  const download = downloader(model);
  const file = (text, what, title) => element("button", { title, onclick: () => download({ what }, `${what}.csv`) }, text);
  const open = filePicker("Open key", "Score these data by a key in a CSV file", async (chosen) =>
    model.send({}, undefined, [await chosen.slice(0, 2 ** 23).arrayBuffer()]));
  const status = element("div", { className: "fs-status", role: "status", title: "Click to close" });
  status.onclick = () => (status.textContent = "");
  model.on("change:status", () => (status.textContent = model.get("status")));
  el.classList.add("fs-key-files");
  el.append(open, file("Save key", "key", "Download the key as CSV"),
    file("Save scores", "scale_scores", "Download everybody's scale scores, with ids, as CSV"), status);
}

export default { render };
