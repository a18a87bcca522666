"""Scripted raters in real browsers, from their link to the gold standard."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from raterfuse.app.cli import main
from raterfuse.datasets.study import load
from raterfuse.metrics import pearson
from raterfuse.studio.generated import write_face
from tests.support import hands
from tests.support.hands import click
from tests.support.scripted import join, serving, set_calibration, write_sound, write_study
from tests.support.sitting import on_devices
from tests.support.studio_browser import says, until, wait_for
from tests.support.studio_server import Server

CLIP_S = 4
NAMES = ["<img src=x onerror=alert(1)>", "ben"]
TIMES = np.arange(0, CLIP_S, 0.02)
BAR = np.linspace(0.1, 0.9, 50)  # two seconds of calibration
_PRESS_WHILE_PLAYING = """([clientX, clientY, pointerType]) => {
    const [play, choice] = [document.querySelector(".play"), document.elementFromPoint(clientX, clientY)];
    play.click();
    choice.dispatchEvent(new PointerEvent("pointerdown", { pointerType, bubbles: true }));
    play.click();
}"""


def arousal(times):
    return 0.7 * np.sin(np.pi * np.asarray(times) / CLIP_S)


def valence(times):
    return 0.3 * np.asarray(times) - 0.6


def nearer(reference_s, a_s, b_s):
    return "a" if abs(a_s - reference_s) < abs(b_s - reference_s) else "b"  # valence rises steadily


def mark_at(page, marks):
    """Play the whole clip, and mark each direction at its time."""
    for time_s, direction in marks:
        point = hands.spot(page, hands.button(f"Towards {direction}"))
        hands.play_to(page, time_s)
        # On a busy machine a click from outside would come late, so the clip runs only during the press.
        hands.seek(page, time_s)
        page.evaluate(_PRESS_WHILE_PLAYING, [*point, "touch" if hands.has_touch(page) else "mouse"])
    hands.play_out(page)


def practise(page, kind):
    assert not hands.can_click(page, "I am ready to begin")
    if kind == "comparisons":
        hands.compare(page, nearer)
    elif kind == "feeltrace":
        hands.follow(page, [[0.5, 0.5]], 0.3)
    elif kind == "likert":
        hands.ready(page)
        hands.choose_level(page, 3)
    else:
        hands.play(page)
        click(page, "Towards active")


def rate(page, kind):
    if kind == "feeltrace":
        hands.follow(page, np.column_stack([arousal(TIMES), valence(TIMES)]).tolist(), CLIP_S)
    elif kind == "affectrank":
        rising, falling = "active and pleasant", "inactive and pleasant"
        mark_at(page, [(0.4, rising), (1, rising), (2, "pleasant"), (3, falling), (3.5, falling)])
    elif kind == "likert":
        hands.play_out(page)
        for level in (2, 3, 4):
            hands.seek(page, level - 1.1)
            hands.choose_level(page, level)
    else:
        hands.compare(page, nearer)


def take_part(page, link):
    page.goto(link)
    click(page, "Start")
    for _ in range(4):
        click(page, "Try it")
        kind = wait_for(page, "$('.task')?.classList[1]")
        practise(page, kind)
        click(page, "I am ready to begin")
        says(page, "Clip 1 of 1")
        assert not hands.can_click(page, "Finish this clip")
        rate(page, kind)
        click(page, "Finish this clip")
    says(page, "all your work is saved")


@on_devices("laptop", long=("phone", "firefox"))
def test_two_raters_take_every_tool_and_fusing_the_export_recovers_their_signal(page, tmp_path):
    write_face(tmp_path / "face.mp4", CLIP_S, seed=0)
    write_sound(tmp_path / "practice.wav", 60)
    tools = {
        "affectrank": {},
        "feeltrace": {"clips": "face.mp4"},
        "likert": {"dimensions": "valence", "listen_first": False},
        "comparisons": {"dimensions": "valence", "excerpt_s": 0.5, "count": 1},
    }
    study = write_study(
        tmp_path, CLIP_S, raters=NAMES, tools=tools, title="<i>A</i>", farewell="<b>Code 7</b>"
    )
    with serving(study) as people:
        for name in NAMES:
            take_part(page, people[name].link)
        says(page, "<b>Code 7</b>")
        says(page, "<i>A</i>")
    assert main(["annotate", str(study), "--export", str(tmp_path / "study-export")]) == 0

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
    wanted = (2 * BAR - 1).reshape(10, 5).mean(axis=1)
    assert np.median(np.abs(calibration.values[0] - wanted)) < 0.2


def test_a_member_of_a_crowd_ends_with_a_code_and_a_way_back(page, tmp_path):
    address = "http://localhost:1/done?id={worker_id}"
    crowd = {"places": 2, "consent": "Well?", "worker_id": "id"}
    crowd |= {"completion_code": "<C7K2>", "return_url": address}
    with serving(write_study(tmp_path, 1, crowd=crowd)) as people:
        member = join(people["open link"], "w1")
        member.work_through(lambda _: [("play", 0), ("at", 1)])
        page.goto(member.link)
        click(page, "Copy")
        assert page.evaluate("getSelection().toString()") == "<C7K2>"
        back = page.get_by_role("link", name="Return to the platform")
        expect(back).to_have_attribute("href", "http://localhost:1/done?id=w1")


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
