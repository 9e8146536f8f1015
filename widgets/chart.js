// Embeds a Vega-Lite spec once; after that only datasets, parameters and the size change.

async function loadVega(model, host) {
  globalThis.factorscopeLoading ??= (async () => {
    const runtime = await host.getModel(model.get("runtime"));
    const zipped = new Blob([runtime.get("script")]).stream();
    const text = await new Response(zipped.pipeThrough(new DecompressionStream("gzip"))).text();
    const url = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
    await import(url);
    URL.revokeObjectURL(url);
    return globalThis.factorscopeVega;
  })().catch((error) => {
    globalThis.factorscopeLoading = undefined;
    throw error;
  });
  return globalThis.factorscopeLoading;
}

// prefers-color-scheme does not follow JupyterLab's theme, but inherited colours do.
function pageColours(el) {
  const ink = getComputedStyle(el).color || "#1a1a1a";
  for (let node = el; node; node = node.parentElement) {
    const paper = getComputedStyle(node).backgroundColor;
    if (paper.startsWith("rgb(")) return { ink, paper };
  }
  return { ink, paper: "#ffffff" };
}

function saveButtons(model) {
  const download = downloader(model);
  const buttons = ["svg", "png", "pdf"].map((kind) => {
    const onclick = () => download(kind, `${model.get("name")}.${kind}`);
    return element("button", { title: "Download this figure", onclick }, kind.toUpperCase());
  });
  return element("div", { className: "fs-save" }, "Save as", ...buttons);
}

class Chart {
  constructor(model, host, el, stage) {
    Object.assign(this, { model, host, el, stage, sent: {}, paints: 0 });
  }

  // A chart of single subjects gets its datasets and view by message; the others, as state.
  get(key) {
    return this.unsaved?.[key] ?? this.model.get(key);
  }

  // Changes that arrive during a paint are drawn together, once, afterwards.
  async request() {
    this.wanted = true;
    if (this.painting) return;
    this.painting = true;
    try {
      await null; // One message may change several traits.
      while (this.wanted && !this.closed) {
        this.wanted = false;
        await this.paint();
      }
    } catch (error) {
      this.spec = undefined;
      this.stage.textContent = `The chart could not be drawn: ${error.message}`;
    } finally {
      this.painting = false;
    }
  }

  async paint() {
    const { vegaEmbed } = await loadVega(this.model, this.host);
    const [spec, datasets, view] = ["spec", "datasets", "view"].map((key) => this.get(key));
    this.el.hidden = !view.params;
    this.el.classList.toggle("fs-draggable", !!view.draggable);
    if (view.params) await this.draw(vegaEmbed, spec, datasets, view);
    this.el.dataset.paints = ++this.paints;
  }

  async draw(vegaEmbed, spec, datasets, view) {
    const params = { ...view.params, ...pageColours(this.el) };
    for (const name of this.model.get("live")) params[name] = this.model.get(`live_${name}`);
    // SVG shrinks to fit through CSS. A canvas cannot, or clicks would miss their marks.
    const room = view.fluid ? Math.max((this.el.clientWidth || Infinity) - 90, 320) : Infinity;
    const size = view.size && { width: Math.min(view.size[0], room), height: view.size[1] };
    if (spec !== this.spec || view.canvas !== this.canvas) {
      await this.embed(vegaEmbed, spec, datasets, params, size, view.canvas);
    } else await this.update(datasets, params, size);
  }

  async embed(vegaEmbed, spec, datasets, params, size, canvas) {
    this.result?.finalize();
    const withValue = (p) => (p.name in params ? { ...p, value: params[p.name] } : p);
    const full = structuredClone({ ...spec, ...size, datasets, params: spec.params.map(withValue) });
    const options = { actions: false, renderer: canvas ? "canvas" : "svg", defaultStyle: false };
    this.result = await vegaEmbed(this.stage, full, options);
    this.spec = spec;
    this.canvas = canvas;
    this.datasets = datasets;
    this.sent = Object.fromEntries(Object.entries(datasets).map(([k, v]) => [k, JSON.stringify(v)]));
    this.el.vegaView = this.result.view;
    this.result.view.addEventListener("pointerdown", (_, item) => {
      if (item?.datum?.pick !== undefined) this.model.send({ pick: item.datum.pick });
    });
    // A mark that is redrawn under the pointer never reports that the pointer has left it.
    this.stage.onpointerleave = () => this.result.view.tooltip()(null, null, null, null);
    this.stage.onpointermove = ({ buttons, offsetX, offsetY }) => {
      if (!buttons || !this.get("view").draggable || performance.now() < this.quietUntil) return;
      const [left, top] = this.result.view.origin();
      const margin = this.result.view.padding();
      this.quietUntil = performance.now() + 30;
      this.model.send({ pick: [offsetX - left - margin.left, offsetY - top - margin.top] });
    };
    if (JSON.stringify(spec).includes('"brush"')) {
      const { view } = this.result;
      const report = () => this.model.send({ pick: view.signal("brush") });
      // The pointer may be released outside the chart.
      view.addEventListener("pointerdown", () => addEventListener("pointerup", report, { once: true }));
    }
  }

  async update(datasets, params, size) {
    const { view } = this.result;
    if (datasets !== this.datasets) {
      for (const [name, rows] of Object.entries(datasets)) {
        const text = JSON.stringify(rows);
        // A copy, because Vega writes into the rows that it is given.
        if (text !== this.sent[name]) view.data(name, JSON.parse(text)).resize();
        this.sent[name] = text;
      }
      this.datasets = datasets;
    }
    for (const [name, value] of Object.entries({ ...params, ...size })) view.signal(name, value);
    await view.runAsync();
  }

  close() {
    this.closed = true;
    this.result?.finalize();
  }
}

function render({ model, el, host }) {
  const stage = element("div", { className: "fs-stage" });
  el.classList.add("fs-chart");
  el.dataset.chart = model.get("name");
  el.append(stage, saveButtons(model));
  const chart = new Chart(model, host, el, stage);
  const request = () => chart.request();
  const live = model.get("live").map((name) => `live_${name}`);
  for (const key of ["spec", "datasets", "view", ...live]) model.on(`change:${key}`, request);
  const receive = (content) => {
    chart.unsaved = content;
    request();
  };
  const stopListening = model.get("private") ? onUnsaved(model, receive) : undefined;
  let width;
  const resized = new ResizeObserver(() => {
    if (width !== (width = el.clientWidth)) request();
  });
  const rethemed = new MutationObserver(request);
  resized.observe(el);
  rethemed.observe(document.body, { attributeFilter: ["data-jp-theme-name", "class"] });
  request();
  return () => {
    stopListening?.();
    resized.disconnect();
    rethemed.disconnect();
    chart.close();
  };
}

export default { render };
