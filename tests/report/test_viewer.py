import base64
import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from raterfuse.app.cli import main
from raterfuse.colours import colour
from raterfuse.dataset import Dataset
from raterfuse.ratings import Gold, Ratings, Signal
from raterfuse.report.page import clips
from raterfuse.report.page.document import PageTable, Section, Viewer, clip_link, write_page
from raterfuse.report.plots.run import write_run_plots
from raterfuse.report.viewer import ClipView, encode
from tests.support.pages import NARROW, WIDE, opened, ranges, shown, spot, write_tone

TENSION = Path(os.environ.get("RATERFUSE_DATA", "data"), "tension")
AWKWARD = "</script><img src=x onerror=alert(1)><b>田中 & $x$"


def panel(raters, name="clip", **more):
    """Everyone lies between 0 and 1.5, but the last rater, who sits at 2.6 from 20 s to 40 s."""
    values = np.random.default_rng(0).uniform(0, 1.5, (raters, 1)) + np.linspace(0, 0.01, 120)
    values[-1, 40:80] = 2.6
    ratings = Ratings(values, raters=[*(f"p{i:03}" for i in range(raters - 1)), AWKWARD], rate_hz=2.0)
    middle = np.median(values, axis=0)
    gold = Gold(middle, lower=middle - 0.1, upper=middle + 0.1, rate_hz=2.0)
    return ClipView(name, ratings, gold=gold, **more)


def page_of(folder, *blocks):
    return write_page(folder / "index.html", "Test", blocks, exports=False)


def unpacked(layer, rows):
    codes = np.frombuffer(base64.b64decode(layer["base64"]), "<u2").reshape(rows, -1)
    return np.where(codes == 65535, np.nan, layer["low"] + layer["step"] * codes)


@pytest.mark.parametrize("seed", range(5))
def test_values_and_gaps_reach_the_page_on_any_scale(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.normal(0, 1e3), 10.0 ** rng.integers(-4, 5), (3, 50))
    values[rng.random(values.shape) < 0.2] = np.nan
    sent = json.loads(json.dumps(encode(ClipView("a", Ratings(values, rate_hz=1.0))), allow_nan=False))
    span = np.nanmax(values) - np.nanmin(values)
    np.testing.assert_allclose(unpacked(sent["layers"]["ratings"], 3), values, rtol=0, atol=span * 1e-5)


def test_a_prediction_meets_the_ratings_by_time_and_a_large_clip_says_that_it_is_averaged():
    view = panel(2, lines={"prediction": Signal([7.0, 8.0], rate_hz=1.0, start_s=1.0)})
    predicted = unpacked(encode(view)["layers"]["lines"], 2)[1]
    np.testing.assert_allclose(predicted[:7], [np.nan, np.nan, 7, 7, 8, 8, np.nan], atol=1e-3)
    assert encode(view, most_values=60)["note"] == "Averaged from 2 to 0.5 Hz for this page."


@pytest.mark.parametrize(("raters", "viewport"), [(5, WIDE), (5, NARROW), (83, WIDE), (83, NARROW)])
def test_one_finds_who_sits_at_a_value_and_hears_that_moment(browser, tmp_path, raters, viewport):
    view = panel(raters, AWKWARD, recording=write_tone(tmp_path / "a tone #1?.wav", 60))
    with opened(browser, page_of(tmp_path / "out", Viewer([view])), viewport) as page:
        shown(page, AWKWARD)
        if viewport == WIDE:
            page.mouse.move(*spot(page, 30, 2.6))
            expect(page.locator(".viewer-tip")).to_contain_text(f"{AWKWARD}: 2.60 at ")
        (page.mouse.click if viewport == WIDE else page.touchscreen.tap)(*spot(page, 30, 2.6))
        expect(page.locator(".viewer-readout")).to_contain_text(f"{AWKWARD}: 2.60 at ")
        media = page.locator("video")
        assert media.evaluate("media => media.currentTime") == pytest.approx(30, abs=0.3)
        page.keyboard.press("Space")
        expect(page.locator(".viewer-readout")).not_to_contain_text(re.compile(r"at (29|30)\."))
        assert media.evaluate("media => [media.played.length, media.muted]") == [1, False]
        assert media.evaluate("media => media.played.start(0)") == pytest.approx(30, abs=0.3)

        assert page.locator(".viewer-legend bdi").all_inner_texts() == ["gold standard", *view.ratings.raters]
        assert page.locator("img, b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
        inks = page.locator(".viewer-plot").evaluate("plot => plot.data.map((trace) => trace.line?.color)")
        assert inks[:raters] == [colour(name) for name in view.ratings.raters]


@pytest.mark.skipif(not (TENSION / "ratings").is_dir(), reason="RATERFUSE_DATA has no tension ratings")
def test_fuse_shows_who_sits_at_2_6_in_rossini_and_plays_that_moment(browser, tmp_path):
    file = TENSION / "ratings/Rossini.csv"
    who = pd.read_csv(file).filter(like="rating").max().idxmax()
    assert main(["fuse", str(file), "--out", str(tmp_path)]) == 0
    with opened(browser, tmp_path / "index.html") as page:
        shown(page, "Rossini")
        page.mouse.click(*spot(page, 20, 2.6))
        page.keyboard.press("Space")
        expect(page.locator(".viewer-readout")).to_have_text(re.compile(rf"{who}: 2.60 at (2[1-9]|3)"))
        assert page.locator("video").evaluate("media => media.played.start(0)") == pytest.approx(20, abs=0.3)


def test_keyboard_zoom_alignment_marks_and_saving(browser, tmp_path):
    view = panel(5, inverted=["p001"], idle={"p002": [(10.0, 25.0)]})
    view = replace(view, aligned=replace(view.ratings, values=view.ratings.values - 0.5))
    with opened(browser, page_of(tmp_path, Viewer([view])), address="#clip=clip&t=30") as page:
        shown(page, "clip")
        readout = page.locator(".viewer-readout")
        page.locator(".viewer-stage").press("ArrowDown")
        expect(readout).to_have_text(f"{AWKWARD}: 2.60 at 30.0 s")
        page.keyboard.press("ArrowRight")
        page.get_by_label("Aligned ratings").check()
        expect(readout).to_have_text(f"{AWKWARD}: 2.10 at 30.5 s")

        page.mouse.move(*spot(page, 12, 2))
        page.mouse.down()
        page.mouse.move(*spot(page, 36, 2), steps=3)
        page.mouse.up()
        expect(page.locator(".xtick").first).not_to_have_text("0")
        assert ranges(page)[0] == pytest.approx([12, 36], abs=0.2)
        expect(readout).to_have_text(f"{AWKWARD}: 2.10 at 30.5 s")  # a drag is no click
        page.get_by_role("button", name="Whole clip").click()
        assert ranges(page)[0] == [0, 60]

        expect(page.get_by_role("button", name="p001")).to_contain_text("inverted")
        page.get_by_role("button", name="p002 idle").click()
        shade = page.locator(".viewer-idle").bounding_box()
        assert [shade["x"], shade["x"] + shade["width"]] == pytest.approx(
            [spot(page, t, 0)[0] for t in (10, 25)], abs=1
        )

        with page.expect_download() as download:
            page.get_by_role("button", name="Save SVG").click()
        texts = ElementTree.parse(download.value.path()).iterfind(".//{*}text")
        assert {"".join(text.itertext()) for text in texts} >= {"clip", *view.ratings.raters}


def test_links_reach_clips_in_further_parts_and_a_lost_part_or_recording_is_named(
    browser, tmp_path, monkeypatch
):
    monkeypatch.setattr(clips, "_PART_BYTES", 1)
    blank = ClipView("blank", Ratings([[np.nan]], rate_hz=1.0))
    views = [panel(2, "first", recording=tmp_path / "gone.wav"), blank, panel(3, "a&b #2"), panel(2, "last")]
    links = PageTable("links", "Links", pd.DataFrame({"Clip": [clip_link("a&b #2", AWKWARD, 25, "go")]}))
    with opened(browser, page_of(tmp_path, links, Section("Clips", [Viewer(views)], folded=True))) as page:
        page.get_by_role("link", name="go").click()
        expect(page.locator(".viewer-readout")).to_have_text(f"{AWKWARD}: 2.60 at 25.0 s")
        assert page.locator(".nsewdrag").bounding_box()["width"] > 700
        page.get_by_label("Previous clip").click()
        shown(page, "blank")
        page.get_by_label("Previous clip").click()
        expect(page.get_by_text("The recording has moved")).to_be_visible()
        page.locator("input[type=file]").set_input_files(write_tone(tmp_path / "found.wav", 1))
        expect(page.locator("video")).to_have_js_property("duration", 1)
        shutil.rmtree(tmp_path / "index_clips")
        page.get_by_label("Clip", exact=True).select_option("last")
        expect(page.get_by_text("must stay beside this page")).to_be_visible()


def test_the_runs_of_a_sweep_share_one_library_and_show_their_predictions(browser, tmp_path):
    view = panel(3)
    dataset = Dataset(name="talks", corpus=dict.fromkeys("ab", view.ratings))
    predictions = {"lstm prediction": {"b": Signal(np.full(60, 1.25), rate_hz=1.0)}}
    for run in ("one", "two"):
        gold = dict.fromkeys("ab", view.gold)
        write_run_plots(
            tmp_path / "draft", run, dataset, gold, {}, predictions=predictions, home=tmp_path / run
        )
        (tmp_path / "draft").rename(tmp_path / run)
    assert len([file for file in tmp_path.rglob("*.*") if file.stat().st_size > 500_000]) == 1
    assert (tmp_path / "two/plots/raters_and_gold.png").is_file()
    with opened(browser, tmp_path / "two/plots/index.html") as page:
        shown(page, "b")
        expect(page.get_by_role("button", name="lstm prediction")).to_contain_text("1.25")
