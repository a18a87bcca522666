"""Pages on disk in a real browser, and exported tables in a real TeX."""

import re
import shutil
import subprocess
import wave
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.studio_browser import PATIENCE_MS

WIDE, NARROW = {"width": 1280, "height": 900}, {"width": 390, "height": 780}
needs_tex = pytest.mark.skipif(
    not all(map(shutil.which, ["lualatex", "pdftotext"])), reason="needs TeX and poppler"
)


@contextmanager
def opened(browser, path, viewport=WIDE, address=""):
    """A tab, with touch if it is narrow. An error, a breach of policy or a request to any host fails."""
    faults = []
    with browser.new_context(viewport=viewport, has_touch=viewport == NARROW, offline=True) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        context.on("request", lambda sent: sent.url.startswith(("http", "ws")) and faults.append(sent.url))
        page = context.new_page()
        page.goto(path.as_uri() + address)
        yield page
    assert not faults, faults


def shown(page, clip):
    """Wait until the viewer has drawn this clip."""
    expect(page.locator("#viewer")).to_have_attribute("data-shown", clip)


def spot(page, time, value):
    """Where plotly draws this time and value, in the window's pixels."""
    page.locator(".viewer-stage").scroll_into_view_if_needed()
    box = page.locator(".nsewdrag").bounding_box()
    (left, right), (low, high) = ranges(page)
    return (
        box["x"] + box["width"] * (time - left) / (right - left),
        box["y"] + box["height"] * (high - value) / (high - low),
    )


def ranges(page):
    return page.locator(".viewer-plot").evaluate("plot => [plot.layout.xaxis.range, plot.layout.yaxis.range]")


def compiled(tables):
    """The text of a paper that inputs these tables, compiled as their one first line says."""
    (first_line,) = {table.read_text("utf-8").partition("\n")[0] for table in tables}
    engine, packages = re.fullmatch(r"% Compile with (\w+)\. Needs (.*)", first_line).groups()
    inputs = "".join(rf"\input{{{table.name}}}\clearpage" for table in tables)
    folder = tables[0].parent
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}{packages}\begin{{document}}{inputs}\end{{document}}"
    )
    done = subprocess.run(
        [engine, "-halt-on-error", "-interaction=nonstopmode", "paper"], cwd=folder, capture_output=True
    )
    log = done.stdout.decode(errors="replace")
    assert not done.returncode and "Missing character" not in log, log[-2000:]
    return subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=folder, encoding="utf-8")


def write_tone(path, seconds):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((3000 * np.sin(np.arange(8000 * seconds) / 3)).astype("<i2").tobytes())
    return path
