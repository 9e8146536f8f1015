import json
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.browser.lab import Bench, Server, eventually


def test_subjects_are_no_saved_state_yet_survive_a_reload(notebook):
    nb = notebook(
        "import factorscope as fs\nfs.explore(k_range=(1, 2), n_boot=100, panel='Subjects')",
        "",
        size=(1280, 720),
    )
    bench = nb.bench().settle()
    bench.expect_marks("subjects", "interval", 200)
    bench.find(".fs-search input").press_sequentially("61617, 61618, nobody\n")
    bench.expect_marks("ordering", "cell", 2)
    state = json.dumps(nb.python("str(ipywidgets.Widget.get_manager_state())", "import ipywidgets"))
    assert "Top share" in state
    assert [word for word in ("61617", "61618", "nobody") if word in state] == []

    nb.command("docmanager:save")
    nb.page.reload()
    nb.wait_for_kernel()
    bench.expect_marks("ordering", "cell", 2)
    nb.page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 0")
    nb.command("notebook:create-output-view")
    for view in (bench, nb.bench(1)):
        view.expect_marks("subjects", "interval", 200)
        expect(view.find(".fs-notes")).to_contain_text("nobody")
        expect(view.find(".fs-search input")).to_have_value("61617, 61618, nobody")


def test_the_app_admits_only_the_address_that_it_opens(browser, tmp_path):
    server, opened = Server(tmp_path), tmp_path / "opened"
    (tmp_path / "browse.py").write_text("import sys; open('opened', 'w').write(sys.argv[1])")

    def reply(path, **headers):
        connection = HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        connection.close()
        return response.status, urlsplit(response.getheader("Location", "")).path

    options = f"--Voila.browser={sys.executable} browse.py %s", "--port", str(server.port)
    with server.running("app", *options):
        query = urlsplit(server.printed_address()).query
        assert reply("/") == reply("/?token=wrong") == (302, "/login")
        assert reply("/api/kernels/a-b-c-d-e")[0] == 403
        assert reply("/voila/files/factorscope.ipynb")[0] in (403, 404)
        assert reply(f"/?{query}", Host="elsewhere.invalid")[0] == 403

        address = eventually(lambda: opened.exists() and opened.read_text())
        assert "token" not in address
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.route(
            lambda url: not url.startswith((server.url, "blob:", "file:")),
            lambda route: route.abort(),
        )
        page.goto(address)
        bench = Bench(page, page.locator(".fs-workbench"))
        bench.settle().tab("Subjects")
        bench.settle().expect_marks("subjects", "interval", 200)
        page.close()
