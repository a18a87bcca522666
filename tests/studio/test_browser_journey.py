"""Scripted raters in real Chromium, from their link to the gold standard."""

import re
import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from raterfuse.app.cli import main
from raterfuse.datasets.study import load
from raterfuse.metrics import pearson
from raterfuse.studio.generated import write_face
from tests.support import hands
from tests.support.hands import click
from tests.support.scripted import serving, set_calibration, write_study
from tests.support.studio_browser import until
from tests.support.studio_server import Server

CLIP_S = 4
NAMES = ["<img src=x onerror=alert(1)>", "ben"]
TIMES = np.arange(0, CLIP_S, 0.02)
BAR = np.linspace(0.1, 0.9, 50)  # two seconds of calibration


def arousal(times):
    return 0.7 * np.sin(np.pi * np.asarray(times) / CLIP_S)


def valence(times):
    return 0.3 * np.asarray(times) - 0.6


def nearer(reference_s, a_s, b_s):
    return "a" if abs(a_s - reference_s) < abs(b_s - reference_s) else "b"  # valence rises steadily


def practise(page, kind):
    if kind == "comparisons":
        return hands.compare(page, nearer)
    expect(page.locator("#next")).to_be_disabled()
    if kind == "feeltrace":
        return hands.follow(page, [[0.5, 0.5]], 0.3)
    hands.play_to(page, 0.1)
    return page.keyboard.press("3" if kind == "likert" else "w")


def rate(page, kind):
    if kind == "feeltrace":
        hands.follow(page, np.column_stack([arousal(TIMES), valence(TIMES)]).tolist(), CLIP_S)
    elif kind == "affectrank":
        hands.press_at(page, [(0.4, "e"), (1, "Numpad9"), (2, "ArrowRight"), (3, "c"), (3.5, "c")])
    elif kind == "likert":
        hands.press_at(page, [(0.9, "2"), (1.9, "3"), (2.9, "4")])
    else:
        hands.compare(page, nearer)


def take_part(page, link):
    page.goto(link)
    click(page, "Start")
    for _ in range(4):
        click(page, "Try it")
        kind = page.locator(".task").get_attribute("class").split()[1]
        practise(page, kind)
        click(page, "I am ready to begin")
        expect(page.get_by_text("Clip 1 of 1")).to_be_visible()
        expect(page.locator("#next")).to_be_disabled()
        rate(page, kind)
        click(page, "Finish this clip")
    expect(page.get_by_role("heading", name="Thank you!")).to_be_visible()


def test_two_raters_take_every_tool_and_fusing_the_export_recovers_their_signal(page, tmp_path):
    write_face(tmp_path / "face.webm", CLIP_S, seed=0)
    tools = {
        "affectrank": {},
        "feeltrace": {"clips": "face.webm"},
        "likert": {"dimensions": "valence", "listen_first": False},
        "comparisons": {"dimensions": "valence", "excerpt_s": 0.5, "count": 1},
    }
    study = write_study(
        tmp_path, CLIP_S, raters=NAMES, tools=tools, title="<i>A</i>", farewell="<b>Code 7</b>"
    )
    with serving(study) as people:
        for name in NAMES:
            take_part(page, people[name].link)
        expect(page.get_by_text("<b>Code 7</b>")).to_be_visible()

        page.goto(people["researcher"].link)
        expect(page.locator("#title")).to_have_text("<i>A</i>")
        expect(page.locator(".legend li")).to_have_text(NAMES)
        expect(page.locator("#progress .steps")).to_have_text(["2/2"] * 8)
        with page.expect_download() as download:
            page.get_by_role("link", name="Export as CSV").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            archive.extractall(tmp_path)

    for folder, method, signal in [
        ("feeltrace-arousal", "consensus", arousal),
        ("feeltrace-valence", "mean", valence),
        ("likert-valence", "mean", valence),
        ("affectrank-arousal", "ordinal", arousal),
        ("affectrank-valence", "ordinal", valence),
    ]:
        out = tmp_path / folder
        assert (
            main(["fuse", str(tmp_path / "study-export" / folder), "--out", str(out), f"fusion={method}"])
            == 0
        )
        gold = pd.read_csv(next(out.rglob("face.csv" if "feeltrace" in folder else "one.csv")))
        assert pearson(gold["gold"], signal(gold["time"] + gold["time"][1] / 2)) > 0.85, folder
    answers = pd.read_csv(tmp_path / "study-export/comparisons-valence/comparisons.csv")
    near, far = ((answers[option] - answers["reference_s"]).abs() for option in ("nearer_s", "farther_s"))
    assert (near <= far).tolist() == [True, True]


def test_the_calibration_is_rated_with_one_bounded_dimension(page, tmp_path):
    study = write_study(tmp_path, 2, calibration=True)
    set_calibration(study, BAR, 25)
    with serving(study) as people:
        people["ana"].finish(people["ana"].next())
        page.goto(people["ana"].link)
        click(page, "Continue")
        expect(page.get_by_role("heading", name="Follow the pitch")).to_be_visible()
        click(page, "Begin")
        hands.follow(page, [[2 * level - 1, 0.9] for level in BAR], 2)
        click(page, "Finish this clip")
        expect(page.get_by_text("Clip 1 of 1")).to_be_visible()
        people["ana"].finish(people["ana"].next(), ("play", 0), ("at", 2))
    calibration = load(root=study).calibration
    wanted = calibration.stimulus.values.reshape(10, 5).mean(axis=1)
    assert np.median(np.abs(calibration.values[0] - wanted)) < 0.2


def test_without_a_study_a_generated_demo_plays(page, tmp_path):
    with Server(tmp_path) as server:
        assert re.match(r"http://127\.0\.0\.1:", server.researcher)
        page.goto(server.links[0])
        expect(page.locator(".parts li")).to_have_count(4)
        click(page, "Start")
        click(page, "Try it")
        hands.ready(page)
        page.keyboard.press("Space")
        assert until(page, "media.currentTime > 0.2") > 0.2
        server.process.terminate()
        server.process.wait()
    # A clean stop leaves everything in the one file.
    assert [file.name for file in (tmp_path / "studio-demo").glob("study.sql*")] == ["study.sqlite"]
