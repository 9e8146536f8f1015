"""Thousands of random control changes: memory stays flat, and the last picture is current."""

from tempfile import TemporaryDirectory

from tests.benchmarks.timing import header, line
from tests.browser.lab import Notebook, Server, chromium

CHANGES = """async (root, count) => {
  globalThis.soakState ??= 1;
  const random = (n) => (globalThis.soakState = (globalThis.soakState * 48271) % 2147483647) % n;
  const keys = ["ArrowLeft", "ArrowRight"];
  for (let i = 0; i < count; i++) {
    const kinds = ".noUi-handle, .fs-control select, .fs-hide_pruned input";
    const shown = [...root.querySelectorAll(kinds)].filter((el) => el.offsetParent);
    const control = shown[random(shown.length)];
    if (control.tagName === "SELECT") {
      control.selectedIndex = random(control.length);
      control.dispatchEvent(new Event("change", { bubbles: true }));
    } else if (control.tagName === "INPUT") control.click();
    else control.dispatchEvent(new KeyboardEvent("keydown", { key: keys[random(2)] }));
    await new Promise((resolve) => setTimeout(resolve, 15));
  }
}"""


def shake(nb, panel, count):
    nb.python("0", f"wb.panel = {panel!r}")
    bench = nb.bench()
    nb.page.wait_for_timeout(300)
    bench.root.evaluate(CHANGES, count)
    # Some combinations are refused, so end on one that has a picture.
    bench.choose("missing", "pairwise")
    bench.choose("cor", "Pearson")
    bench.settle().settle()


def picture_is_current(nb):
    expected = nb.python("[[n['pick'], n['status']] for n in wb._figure().data['nodes']]")
    return [[n["pick"], n["status"]] for n in nb.bench().marks("hierarchy", "node")] == expected


def run(only):
    with TemporaryDirectory() as folder, Server(folder).lab() as server, chromium() as browser:
        nb = Notebook(
            browser, server, ["import factorscope as fs, psutil\nwb = fs.explore()\nwb"]
        ).run_all()
        devtools = nb.page.context.new_cdp_session(nb.page)
        header("Control changes", "Kernel (MB)", "Page (MB)", "Picture matches the settings")
        for block in range(1, 5):
            for panel, count in (("Replication", 125), ("Loadings", 125), ("Hierarchy", 250)):
                shake(nb, panel, count)
            devtools.send("HeapProfiler.collectGarbage")
            page = devtools.send("Runtime.getHeapUsage")["usedSize"] // 2**20
            line(
                500 * block,
                nb.python("psutil.Process().memory_info().rss // 2**20"),
                page,
                picture_is_current(nb),
            )
        nb.close()
