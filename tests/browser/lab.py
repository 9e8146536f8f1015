"""Drive a real JupyterLab, started by `factorscope lab`, in Chromium."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener
from uuid import uuid4

import nbformat
from jupyter_client import BlockingKernelClient
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)
MARKS = """(el, name) => {
  const found = [];
  const visit = (mark) => {
    if (mark.name?.replace(/^child_+/, "") === name + "_marks") found.push(...mark.items);
    else if (mark.marktype === "group") mark.items.forEach((group) => group.items.forEach(visit));
  };
  if (el.vegaView) visit(el.vegaView.scenegraph().root);
  return found.map((i) => ({ ...i.datum,
    px: i.x + (i.width ?? 0) / 2, py: i.y + (i.height ?? 0) / 2,
    fill: i.fill, strokeWidth: i.strokeWidth }));
}"""


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def eventually(check, seconds=30):
    """Return the first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


class Server:
    def __init__(self, folder, programs=None):
        self.programs = programs or Path(sys.executable).parent
        self.folder, self.token = Path(folder), uuid4().hex
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def api(self, path):
        try:
            opener = build_opener(ProxyHandler({}))
            with opener.open(f"{self.url}/api/{path}?token={self.token}") as reply:
                return json.load(reply)
        except (URLError, ConnectionError):
            return None

    def listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @contextmanager
    def running(self, *command):
        private = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
        private += ("XDG_STATE_HOME",)  # Where the app keeps its settings.
        environment = os.environ | {name: str(self.folder / f".{name}") for name in private}
        settings = self.folder / ".JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab"
        (settings / "apputils-extension").mkdir(parents=True, exist_ok=True)
        news = settings / "apputils-extension/notification.jupyterlab-settings"
        news.write_text('{"fetchNews": "false"}')
        program = self.programs / "factorscope"
        with (self.folder / ".log").open("w") as log:
            process = subprocess.Popen(
                [program, *command], cwd=self.folder, env=environment, stdout=log, stderr=log
            )
        try:
            eventually(lambda: self.listening() or process.poll() is not None, 60)
            assert process.poll() is None, (self.folder / ".log").read_text()
            yield self
        finally:
            process.terminate()
            process.wait(30)

    def printed_address(self):
        """Return the address, with its token, that the server told its user to open."""
        pattern = re.escape(self.url) + r"/\?token=\w{32,}"
        return eventually(lambda: re.search(pattern, (self.folder / ".log").read_text()))[0]

    def lab(self):
        return self.running(
            "lab",
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            "--port",
            str(self.port),
            f"--IdentityProvider.token={self.token}",
            "--LabApp.expose_app_in_browser=True",
            "--LabApp.news_url=",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        )


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        yield browser
        browser.close()


class Notebook:
    """One notebook in one page. Requests that leave this machine are blocked and recorded."""

    def __init__(self, browser, server, cells=(), name=None, size=(1400, 1100)):
        self.server, self.name = server, name or f"{uuid4().hex[:8]}.ipynb"
        if cells:
            notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
            notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
            nbformat.write(notebook, server.folder / self.name)
        self.page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        self.outside, self.client = [], None
        self.page.route(lambda url: not url.startswith((server.url, "blob:")), self._block)
        workspace = f"{server.url}/lab/workspaces/{uuid4().hex}"
        self.page.goto(f"{workspace}/tree/{self.name}?token={server.token}")
        self.wait_for_kernel()
        self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def _block(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'",
            timeout=60_000,
        )

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments]
        )

    def run_all(self):
        self.command("notebook:run-all-cells")
        self.page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(0)")
        return self

    def python(self, expression, first=""):
        """Evaluate an expression in the notebook's kernel and return it through JSON."""
        if self.client is None:
            session = next(s for s in self.server.api("sessions") if s["path"] == self.name)
            folder = self.server.folder / ".JUPYTER_RUNTIME_DIR"
            self.client = BlockingKernelClient()
            self.client.load_connection_file(folder / f"kernel-{session['kernel']['id']}.json")
            self.client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        asked = {"value": f"__import__('json').dumps({expression}).encode().hex()"}
        reply = self.client.execute(
            first, silent=True, user_expressions=asked, reply=True, timeout=120
        )
        assert reply["content"]["status"] == "ok", reply["content"].get("evalue")
        value = reply["content"]["user_expressions"]["value"]
        assert value["status"] == "ok", value["evalue"]
        return json.loads(bytes.fromhex(value["data"]["text/plain"].strip("'")))

    def bench(self, index=0):
        return Bench(self.page, self.page.locator(".fs-workbench").nth(index))

    def close(self):
        if self.client:
            self.client.stop_channels()
        self.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        self.page.close()


class Bench:
    """Gestures on one workbench."""

    def __init__(self, page, root):
        self.page, self.root = page, root

    def find(self, selector):
        return self.root.locator(selector).locator("visible=true")

    def chart(self, name):
        return self.root.locator(f".fs-chart[data-chart='{name}']")

    def marks(self, chart, mark):
        return self.chart(chart).evaluate(MARKS, mark)

    def expect_marks(self, chart, mark, count):
        return eventually(lambda: len(self.marks(chart, mark)) == count)

    def settle(self):
        expect(self.root).to_be_visible()
        self.page.wait_for_timeout(200)
        expect(self.root.locator("progress")).to_have_count(0, timeout=120_000)
        self.page.wait_for_timeout(200)
        return self

    def tab(self, title):
        self.root.locator(".lm-TabBar-tab", has_text=title).click()

    def press(self, target):
        """Click the middle of an element as a mouse does, whatever lies there."""
        box = target.bounding_box()
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    @contextmanager
    def control(self, setting):
        """Yield a control, with Settings open meanwhile if it is one of those."""
        is_inside = self.root.locator(f".fs-settings:not(:popover-open) .fs-{setting}").count()
        opener = self.root.get_by_role("button", name="Settings", exact=True)
        if is_inside:
            opener.click()
        yield self.find(f".fs-{setting}")
        if is_inside:
            opener.click()

    def choose(self, setting, label):
        with self.control(setting) as menu:
            menu.locator("select").select_option(label=label)

    def drag(self, setting, share, handle=-1):
        """Drag a slider's handle to a share of its track."""
        with self.control(setting) as slider:
            slider.locator(".noUi-handle").nth(handle).hover()
            track = slider.locator(".noUi-base").bounding_box()
            self.page.mouse.down()
            self.page.mouse.move(track["x"] + share * track["width"], track["y"], steps=6)
            self.page.mouse.up()

    def point(self, chart, item):
        """Return where a mark is on the page."""
        surface = self.chart(chart).locator("svg, canvas").first
        surface.scroll_into_view_if_needed()
        box = surface.bounding_box()
        x, y, width = self.chart(chart).evaluate(
            "el => [...el.vegaView.origin(), +el.querySelector('svg')?.getAttribute('width') || 0]"
        )
        scale = box["width"] / width if width else 1
        return box["x"] + scale * (x + 8 + item["px"]), box["y"] + scale * (y + 8 + item["py"])

    def click(self, chart, mark, pick):
        self.settle()  # A busy chart ignores clicks.
        item = eventually(lambda: [m for m in self.marks(chart, mark) if m["pick"] == pick])[0]
        self.page.mouse.click(*self.point(chart, item))
