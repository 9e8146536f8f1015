// Loaded only by `factorscope lab`: runs the tour's opening cell when its kernel has started,
// and keeps the saved pictures of workbenches up to date after a page reload.
{
  // Only the cell as the command wrote it. Code that anybody has edited never runs unasked.
  const opening =
    /^import factorscope as fs\n\ndata = fs\.(datasets\.bfi\(\)|read\('[^'\\\n]*'\))\nwb = fs\.explore\(data(, keep='factorscope-[^'\\\n/]*\.settings\.json')?\)\nwb$/;
  const seen = new WeakSet();

  // JupyterLab routes an update only to outputs that this page saw being made.
  const updateStill = (panel, { header, content }) => {
    const still = header.msg_type === "update_display_data" && content.metadata?.factorscope?.still;
    if (!still) return;
    for (const { outputs } of panel.model.cells) {
      for (let j = 0; j < (outputs?.length ?? 0); j++) {
        if (outputs.get(j).metadata.factorscope?.still !== still) continue;
        outputs.set(j, { output_type: "display_data", data: content.data, metadata: content.metadata });
      }
    }
  };

  const start = async (app) => {
    const panel = app.shell.currentWidget;
    if (!panel?.content?.model?.getMetadata || seen.has(panel)) return;
    seen.add(panel);
    panel.sessionContext.iopubMessage.connect((_, message) => updateStill(panel, message));
    await Promise.all([panel.context.ready, panel.sessionContext.ready]);
    const index = panel.content.widgets.findIndex((cell) => cell.model.type === "code");
    const cell = panel.content.widgets[index]?.model;
    if (!panel.model.getMetadata("factorscope") || !opening.test(cell?.sharedModel.source)) return;
    const probe = { code: "", silent: true, user_expressions: { open: "wb.panel" } };
    const reply = await panel.sessionContext.session?.kernel?.requestExecute(probe).done;
    const running = reply?.content.user_expressions?.open?.status === "ok";
    if (running && cell.outputs.length) return; // A page reload.
    if (app.shell.currentWidget !== panel) return;
    panel.content.deselectAll();
    panel.content.activeCellIndex = index;
    await app.commands.execute("notebook:run-cell");
  };

  const plugin = {
    id: "factorscope-start:plugin",
    autoStart: true,
    activate(app) {
      app.restored.then(() => {
        app.shell.currentChanged?.connect(() => start(app));
        start(app);
      });
    },
  };

  // The interface of a prebuilt JupyterLab extension, which needs no bundler at this size.
  (globalThis._JUPYTERLAB ??= {})["factorscope-start"] = {
    init() {},
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
}
