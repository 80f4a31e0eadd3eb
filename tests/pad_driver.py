"""Start `stream-seg pad`, and work its page in Chromium. The benchmark uses this too."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import sync_playwright

PATIENCE = 60_000  # milliseconds, for a loaded machine
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
QUIET += ["--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium_at(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def running_pad(
    *arguments, options=("--port", "0", "--no-browser"), script=("-m", "stream_seg"), **popen
):
    """The process, with its `address`."""
    command = [sys.executable, *script, "pad", *options, *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **popen) as process:
        try:
            said = ""
            while not (found := re.search(r"http://\S+", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            process.address = found[0]
            process.port = process.address.rstrip("/").rpartition(":")[2]
            yield process
        finally:
            process.terminate()


def complaints(pad):
    return [said for said in pad.stderr if not said.startswith("compiling")]


def waiting_for(condition):
    """A script that ends when this holds. Playwright's own waiting needs `eval`, which the page's
    policy forbids.
    """
    return f"""(async () => {{
        const $ = (id) => document.getElementById(id);
        const count = (id) => Number($(id).textContent.replaceAll(",", ""));
        const isBlank = (c) => !c.getContext("2d").getImageData(0, 0, c.width, c.height).data
            .some(Boolean);
        const deadline = performance.now() + {PATIENCE};
        while (!({condition})) {{
            if (performance.now() > deadline) throw Error(document.body.innerText);
            await new Promise((resume) => setTimeout(resume, 10));
        }}
    }})()"""


READY = "$('hint').textContent || count('samples') || !$('clear').disabled"


class Tab:
    """A pad's page. Points are in CSS pixels from the paper's corner."""

    def __init__(self, page, address):
        self.page = page
        self.cdp = page.context.new_cdp_session(page)
        page.set_default_timeout(PATIENCE)
        page.goto(address)
        self.until(READY)

    def until(self, condition):
        self.page.evaluate(waiting_for(condition))

    def next_frame(self):
        self.page.evaluate("new Promise(requestAnimationFrame).then(() => {})")

    def settle(self, samples):
        """Wait until this many samples are in final segments, and nothing is previewed."""
        self.until(f"count('samples') === {samples}")
        self.next_frame()
        self.until(f"count('samples') === {samples} && isBlank($('moving'))")

    def count(self, name):
        return int(self.page.text_content(f"#{name}").replace(",", ""))

    def kinds(self):
        return [self.count(f"{kind}-count") for kind in ("line", "arc", "conic")]

    def says(self, words):
        self.until(f"$('notice').textContent.includes({json.dumps(words)})")

    def on_screen(self, points):
        paper = self.page.locator("#paper").bounding_box()
        return (np.asarray(points, float) + np.array([paper["x"], paper["y"]])).tolist()

    def move(self, points, kind="pen", press=True, release=True, button="left", force=0.5):
        """Real input, through the browser's own pipeline, from a pen or a mouse."""
        points = self.on_screen(points)
        steps = [("mouseMoved", point) for point in points]
        if press:
            steps[0] = ("mousePressed", points[0])
        for type, (x, y) in steps + [("mouseReleased", points[-1])] * release:
            state = {"type": type, "x": x, "y": y, "button": button, "clickCount": 1}
            self.cdp.send("Input.dispatchMouseEvent", state | {"pointerType": kind, "force": force})

    def touch(self, points, press=True, end="touchEnd"):
        for index, (x, y) in enumerate(self.on_screen(points)):
            type = "touchStart" if press and index == 0 else "touchMove"
            state = {"type": type, "touchPoints": [{"x": x, "y": y}]}
            self.cdp.send("Input.dispatchTouchEvent", state)
        if end:
            self.cdp.send("Input.dispatchTouchEvent", {"type": end, "touchPoints": []})

    def pinch(self, start, end):
        """Two fingers, each from its place in `start` to that in `end`."""
        for step, points in enumerate(np.linspace(self.on_screen(start), self.on_screen(end), 5)):
            fingers = [{"x": x, "y": y, "id": id} for id, (x, y) in enumerate(points.tolist())]
            type = "touchMove" if step else "touchStart"
            self.cdp.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": fingers})
        self.cdp.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def scribble(self, strokes, release=True, pressure=0.5):
        """Much ink at once, as a pen's coalesced events. No delay can be taken for a hold."""
        corner = np.array(self.on_screen([(0, 0)]))
        strokes = [(one + corner).tolist() for one in strokes]
        self.page.evaluate(_SCRIBBLE, json.dumps([strokes, release, pressure]))

    def painted(self, canvas="settled", opacity=200):
        """Where the canvas is nearly opaque, and the colour there."""
        self.next_frame()
        rows = self.page.evaluate(
            f"""() => {{
                const canvas = document.getElementById("{canvas}"), rows = [];
                const {{ width, height, clientWidth }} = canvas;
                const {{ data }} = canvas.getContext("2d").getImageData(0, 0, width, height);
                for (let k = 0; k < data.length / 4; k++) {{
                    if (data[4 * k + 3] < {opacity}) continue;
                    const at = [k % width, Math.floor(k / width)];
                    rows.push(...at.map((v) => ((v + 0.5) * clientWidth) / width));
                    rows.push((data[4 * k] << 16) + (data[4 * k + 1] << 8) + data[4 * k + 2]);
                }}
                return rows.join(" ");
            }}"""
        )
        table = np.array(rows.split(), float).reshape(-1, 3)
        return table[:, :2], table[:, 2].astype(int)

    def download(self, button="download"):
        with self.page.expect_download() as waiting:
            self.page.click(f"#{button}")
        return waiting.value.path().read_bytes()

    def drop(self, name, data):
        self.page.evaluate(_DROP, [name, [*data]])


_DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""

_SCRIBBLE = """(text) => {
    const [strokes, release, pressure] = JSON.parse(text);
    const paper = document.getElementById("paper");
    const pen = { pointerId: 1, pointerType: pressure ? "pen" : "mouse", buttons: 1, pressure };
    const event = (type, [clientX, clientY], more) =>
        new PointerEvent(type, { ...pen, clientX, clientY, ...more });
    for (const points of strokes) {
        paper.dispatchEvent(event("pointerdown", points[0]));
        for (let k = 1; k < points.length; k += 100) {
            const coalescedEvents = points.slice(k, k + 100).map((p) => event("pointermove", p));
            paper.dispatchEvent(event("pointermove", points[k], { coalescedEvents }));
        }
        if (release) paper.dispatchEvent(event("pointerup", points.at(-1), { buttons: 0 }));
    }
}"""
