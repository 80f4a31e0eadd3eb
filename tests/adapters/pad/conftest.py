from contextlib import ExitStack

import pytest
from pad_driver import Tab, chromium_at, running_pad

from stream_seg.adapters.pad import packing, snapping


@pytest.fixture(scope="session", autouse=True)
def compiled_kernels():
    """On a new machine, a page would otherwise wait a minute or more for its server to compile."""
    snapping.warm_up()
    packing.warm_up()


# While Playwright runs, no other test can start an event loop. So a browser lasts for one module.
@pytest.fixture(scope="module")
def browser(program):
    with chromium_at(program("chromium")) as browser:
        yield browser


@pytest.fixture(scope="module")
def pad(browser):
    with running_pad("--tolerance", "2") as process:
        yield process


@pytest.fixture
def open_tab(browser):
    """No page may raise an error or reach for anything but its own server."""
    faults = []

    def open_(address, beside=None, overlay=True, **options):
        """Tabs that are `beside` each other share the browser's storage."""
        options = {"viewport": {"width": 1100, "height": 700}} | options
        context = beside.page.context if beside else browser.new_context(**options)
        page = (context if beside else stack.enter_context(context)).new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        tab = Tab(page, address)
        if overlay:  # its colours tell the kinds of segment apart
            page.eval_on_selector("#overlay", "(box) => box.checked || box.click()")
        return tab

    with ExitStack() as stack:
        yield open_
    assert faults == []


@pytest.fixture
def tab(open_tab, pad):
    return open_tab(pad.address)
