import json
import re

import nbformat
import psutil
from playwright.sync_api import expect

from tests.browser.lab import Bench, Server, eventually


def click(page, target):
    box = target.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def drag_depth(bench, *shares):
    """One drag, with a rest at each share of the track."""
    page, slider = bench.page, bench.find(".fs-k_range")
    slider.locator(".noUi-handle").last.hover()
    track = slider.locator(".noUi-base").bounding_box()
    page.mouse.down()
    for share in shares:
        page.mouse.move(track["x"] + share * track["width"], track["y"], steps=3)
        page.wait_for_timeout(500)
    page.mouse.up()


def test_the_printed_address_opens_a_tour_that_keeps_its_work(browser, tmp_path, bfi):
    bfi.responses.iloc[:300, :10].to_csv(tmp_path / "my data.csv")
    server = Server(tmp_path)
    options = "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={server.port}"
    quiet = "--LabApp.news_url=", "--LabApp.extension_manager=readonly"
    quiet += ("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",)
    with server.running("lab", "my data.csv", *options, *quiet, "--expose-app-in-browser"):
        pattern = re.escape(server.url) + r"/\S*token=\w{32,}"
        address = eventually(lambda: re.search(pattern, (tmp_path / ".log").read_text()))[0]
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.route(lambda url: not url.startswith((server.url, "blob:")), lambda r: r.abort())
        page.goto(address)
        bench = Bench(page, page.locator(".fs-workbench"))
        bench.root.wait_for(timeout=120_000)
        drag_depth(bench.settle(), 2 / 9)
        bench.expect_marks("hierarchy", "node", 6)
        drag_depth(bench, 4 / 9, 3 / 9)
        bench.expect_marks("hierarchy", "node", 10)
        page.keyboard.press("Control+z")
        bench.expect_marks("hierarchy", "node", 6)

        def saved_picture():
            page.evaluate("jupyterapp.commands.execute('docmanager:save').then(() => 0)")
            cell = nbformat.read(tmp_path / "factorscope-my data.ipynb", 4).cells[1]
            return cell.outputs[1].data.get("image/png")

        saved_picture()
        page.reload()
        bench.root.wait_for(timeout=60_000)
        bench.settle()
        before = saved_picture()
        click(page, bench.root.get_by_role("button", name="Redo"))
        bench.expect_marks("hierarchy", "node", 10)
        eventually(lambda: page.wait_for_timeout(500) or saved_picture() != before)

        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        page.reload()
        expect(bench.find(".fs-keeping")).to_have_text("Work restored", timeout=120_000)
        bench.expect_marks("hierarchy", "node", 10)
        page.screenshot(path=tmp_path / "lab.png")
        page.close()


def test_the_app_keeps_work_through_a_wrong_upload_and_a_reload(browser, tmp_path, bfi):
    bfi.responses.iloc[:300, :10].to_csv(tmp_path / "mine.csv")
    bfi.responses.iloc[:200, 15:].to_csv(tmp_path / "wrong.csv")
    server = Server(tmp_path)
    with server.running("app", "mine.csv", "--no-browser", f"--port={server.port}"):
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.route(lambda url: not url.startswith((server.url, "blob:")), lambda r: r.abort())
        page.goto(server.printed_address(), timeout=120_000)
        bench = Bench(page, page.locator(".fs-workbench"))
        expect(bench.settle().root.get_by_role("button", name="Undo")).to_be_disabled()
        drag_depth(bench, 3 / 9)
        bench.expect_marks("hierarchy", "node", 10)
        bench.tab("Data")
        with page.expect_file_chooser() as chooser:
            bench.root.get_by_text("Upload a file").click()
        chooser.value.set_files(tmp_path / "wrong.csv")
        expect(bench.find(".fs-title")).to_contain_text("wrong")
        click(page, bench.root.get_by_role("button", name="Undo"))
        expect(bench.find(".fs-title")).to_contain_text("mine")

        page.reload(timeout=120_000)
        expect(bench.find(".fs-keeping")).to_have_text("Work restored")
        bench.expect_marks("hierarchy", "node", 10)
        (kept,) = (tmp_path / ".XDG_STATE_HOME").rglob("*.json")
        assert kept.parent.stat().st_mode & 0o077 == 0
        click(page, bench.find(".fs-keeping"))
        page.screenshot(path=tmp_path / "app.png")
        click(page, bench.root.get_by_role("button", name="Start afresh"))
        expect(bench.find(".fs-keeping")).to_have_text("Started afresh")
        click(page, bench.find(".fs-title"))
        page.keyboard.press("Control+z")
        eventually(lambda: kept.exists() and json.loads(kept.read_text())["settings"]["k_range"])

        children = psutil.Process().children()
        (app,) = [child for child in children if f"--port={server.port}" in child.cmdline()]
        assert app.children()
        page.close()
        eventually(lambda: not app.children())
