"""Screens of every shape, and browsers that cannot do a study."""

import pytest

from raterfuse.studio.generated import write_face
from tests.support import hands
from tests.support.recordings import write_camera_mov, write_rf64
from tests.support.scripted import serving, write_study
from tests.support.sitting import on_devices
from tests.support.studio_browser import drawn, says, wait_for

# What the browser's own bars leave of small and large phones, a tablet, and a small laptop.
WINDOWS = [(320, 548), (390, 664), (568, 280), (844, 340), (820, 1106), (1180, 746), (1280, 570)]
# The parts of a task that are too small, out of the window, or under another part.
OUT_OF_VIEW = """[...document.querySelectorAll("video, .plane > svg, .label, .task button, input, .timeline")]
    .filter((node) => {
        const { left, top, right, bottom, width, height } = node.getBoundingClientRect();
        const inside = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
        const onTop = document.elementFromPoint(left + width / 2, top + height / 2);
        const least = node.matches("video, svg") ? 64 : node.matches("button") ? 24 : 10;
        return !inside || Math.min(width, height) < least || !node.parentNode.contains(onTop);
    }).map((node) => node.outerHTML.slice(0, 60))"""


@on_devices("phone", long=())
@pytest.mark.parametrize(
    "tool",
    [
        {"kind": "likert", "levels": [f"Level number {level}" for level in range(9)]},
        {"kind": "affectrank", "dimensions": ["a", {"name": "b", "low": "very unpleasant or distressing"}]},
        pytest.param({"kind": "feeltrace"}, marks=pytest.mark.long),
        pytest.param({"kind": "comparisons", "dimensions": "joy", "excerpt_s": 0.5}, marks=pytest.mark.long),
    ],
    ids=lambda tool: tool["kind"],
)
def test_the_media_and_every_control_are_in_view_together(page, begin, tmp_path, tool):
    write_face(tmp_path / "face.mp4", 2, seed=0)
    begin(2, clip="face.mp4", tool=tool)
    for width, height in WINDOWS:
        page.set_viewport_size({"width": width, "height": height})
        drawn(page)
        assert page.evaluate(OUT_OF_VIEW) == [], (width, height)


@pytest.mark.parametrize(
    ("lack", "words"),
    [
        ("HTMLMediaElement.prototype.canPlayType = () => ''", "cannot play the recordings of this study"),
        ("Object.defineProperty(screen, 'width', { value: 200 })", "screen is too small"),
        ("delete Array.prototype.findLast", "too old for the study"),
    ],
    ids=["codec", "screen", "age"],
)
def test_a_device_that_cannot_do_the_study_is_told_on_the_first_page(page, tmp_path, lack, words):
    page.add_init_script(lack)
    with serving(write_study(tmp_path, 1)) as people:
        page.goto(people["ana"].link)
        says(page, words)
        wait_for(page, "$('main button')")
        assert page.evaluate("document.querySelector('main').hidden") or not hands.can_click(page, "Start")


@on_devices("laptop")
@pytest.mark.parametrize(("name", "write"), [("camera.mov", write_camera_mov), ("long.wav", write_rf64)])
@pytest.mark.long
def test_a_cameras_mov_and_rf64_play_with_their_sound(page, begin, tmp_path, name, write):
    write(tmp_path / name)
    begin(1, clip=name, affectrank={})
    hands.play_to(page, 0.1)
    assert wait_for(
        page, "[media.tagName == 'AUDIO' || media.mozHasAudio || media.webkitAudioDecodedByteCount]"
    )[0]
    assert wait_for(page, "media.duration") == pytest.approx(2, abs=0.05)
