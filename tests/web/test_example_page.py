"""The package in real browsers: its example page, and a worker."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from firefox_driver import firefox_at
from packed import assert_stands_for
from pad_driver import chromium_at, waiting_for
from pad_ink import writing

import stream_seg

INK = writing(400)[::5]
IS_DRAWN = "!isBlank($('settled')) && isBlank($('moving'))"
SAVE = """(async () => {
    let saved;
    HTMLAnchorElement.prototype.click = function () { saved = this.href; };
    document.getElementById("save").click();
    return JSON.stringify([...new Uint8Array(await (await fetch(saved)).arrayBuffer())]);
})()"""


@pytest.fixture
def site(package):
    handler = partial(
        SimpleHTTPRequestHandler, directory=package.folder / "node_modules/stream-seg"
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def assert_holds(data, *strokes):
    (drawing,) = stream_seg.unpack(data)
    for points, stroke in zip(strokes, drawing.strokes, strict=True):
        assert_stands_for(points, stroke.segments, 0.5)


def test_the_example_draws_previews_saves_and_opens_from_the_disk(program, package, tmp_path):
    def draw_and_save(points):
        box = page.locator("#paper").bounding_box()
        for k, (x, y) in enumerate(points.tolist()):
            page.mouse.move(x + box["x"], y + box["y"])
            if k == 0:
                page.mouse.down()
        page.evaluate(waiting_for("!isBlank($('moving'))"))
        page.mouse.up()
        page.evaluate(waiting_for(IS_DRAWN))
        with page.expect_download() as download:
            page.click("#save")
        return download.value.path().read_bytes()

    with chromium_at(program("chromium")) as browser:
        page = browser.new_page()
        page.goto((package.dist / "example.html").as_uri())
        page.evaluate(waiting_for("$('said').value"))
        (tmp_path / "ink.sseg").write_bytes(first := draw_and_save(INK))
        assert_holds(first, INK)
        page.reload()
        page.evaluate(waiting_for("$('said').value"))
        page.set_input_files("#file", tmp_path / "ink.sseg")
        page.evaluate(waiting_for(IS_DRAWN))
        assert_holds(draw_and_save(INK[:20] + 30), INK, INK[:20] + 30)


def test_the_example_in_firefox(program, site, tmp_path):
    with firefox_at(program("firefox-esr"), tmp_path) as firefox:
        firefox.go(f"{site}/example.html")
        firefox.evaluate(waiting_for("$('said').value"))
        # Firefox moves its pointer by whole pixels.
        firefox.evaluate("paper.style.cssText += 'position: absolute; left: 0; top: 60px'")
        firefox.draw(INK)
        firefox.evaluate(waiting_for(IS_DRAWN))
        data = json.loads(firefox.evaluate(SAVE))
        assert_holds(bytes(data), INK)
        firefox.go(f"{site}/example.html")
        firefox.evaluate(waiting_for("$('said').value"))
        firefox.evaluate(
            f"""const chosen = new DataTransfer();
            chosen.items.add(new File([new Uint8Array({data})], "ink.sseg"));
            file.files = chosen.files;
            file.dispatchEvent(new Event("change"));"""
        )
        firefox.evaluate(waiting_for(IS_DRAWN))


def test_a_worker_packs(program, site):
    script = f"""import {{ pack, ready }} from "{site}/index.js";
        await ready();
        const strokes = [{{ points: {INK.tolist()} }}];
        postMessage([...pack([{{ strokes }}], {{ tolerance: 0.5 }})]);"""
    in_worker = """(script) => new Promise((answer, onerror) => {
        const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
        const onmessage = ({ data }) => answer(data);
        Object.assign(new Worker(url, { type: "module" }), { onmessage, onerror });
    })"""
    with chromium_at(program("chromium")) as browser:
        page = browser.new_page()
        page.goto(f"{site}/example.html")
        assert_holds(bytes(page.evaluate(in_worker, script)), INK)
