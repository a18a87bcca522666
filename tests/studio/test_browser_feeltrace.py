"""FeelTrace with a mouse, keys, a finger and a gamepad, in real browsers."""

import numpy as np
import pytest

from tests.support import hands
from tests.support.hands import click, on_pad
from tests.support.sitting import on_devices
from tests.support.studio_browser import drawn, says, until, wait_for

UNBOUNDED = {"dimensions": "tension", "bounded": False}
RATED = [("play", 0, 0.5, 0), ("move", 0.6, -0.5, 0), ("at", 1.2)]
# Browsers cannot be given a gamepad from outside, so the page gets a stand-in.
GAMEPAD = """
    window.gamepad = { index: 0, axes: [0.1, 0], buttons: [{ pressed: false }] };
    navigator.getGamepads = () => [null, gamepad];
"""


def values(sitting):
    """The values that the stored trace goes through."""
    rows = sitting.steps()[:, 1:]
    return rows[np.r_[True, np.diff(rows, axis=0).any(axis=1)]]


def rest(page):
    until(page, f"media.currentTime > {hands.now(page) + 0.4}")


def glide(page, start, end):
    """Move the mouse in one instant, so that a busy machine cannot make the hand seem to rest."""
    page.evaluate(
        """(points, start = performance.now()) => points.forEach(([clientX, clientY]) =>
            document.elementFromPoint(clientX, clientY).dispatchEvent(Object.defineProperty(
                new PointerEvent("pointermove", { pointerType: "mouse", clientX, clientY, bubbles: true }),
                "timeStamp", { value: start })))""",
        np.linspace(start, end, 40)[1:].tolist(),
    )


def test_playing_and_pausing_by_a_headsets_button_is_recorded_too(page, begin):
    sitting = begin(feeltrace={})
    until(page, "true", then="media.play()")
    says(page, "Pause")
    paused = until(page, "media.currentTime > 0.3", then="media.pause()")
    first, *_, last = sitting.events()
    assert (first.kind, last.kind, last.time) == ("play", "at", pytest.approx(paused, abs=0.09))


@on_devices("laptop")
def test_the_dot_follows_the_mouse_with_no_button_held_and_stays_in_the_circle(page, begin):
    sitting = begin(feeltrace={})
    hands.tap(page, on_pad(page, 0, 0))
    for place in ((0, 0.5), (1.1, -1.1)):
        page.mouse.move(*on_pad(page, *place))
    hands.pause_soon(page)
    page.mouse.move(*on_pad(page, -0.5))  # paused: this is no rating
    np.testing.assert_allclose(values(sitting), [[0, 0], [0, 0.5], [0.707, -0.707]], atol=0.02)


@pytest.mark.long
def test_a_hand_that_overshoots_the_pad_takes_the_dot_to_its_edge(page, begin):
    sitting = begin(feeltrace={"dimensions": "tension"})
    hands.tap(page, on_pad(page, 0))
    page.mouse.move(*on_pad(page, 1.5))
    hands.pause_soon(page)
    np.testing.assert_allclose(values(sitting)[:, 0], [0, 1], atol=0.02)


@on_devices("laptop")
def test_the_way_to_pause_and_back_is_no_rating(page, begin):
    sitting = begin(feeltrace={})
    meant = on_pad(page, 0.4, 0.3)
    hands.tap(page, on_pad(page, 0, 0))
    page.mouse.move(*meant)
    rest(page)
    pause = hands.spot(page, hands.button("Pause"))
    glide(page, meant, pause)
    click(page, "Pause")
    click(page, "Play")
    rest(page)
    assert hands.dot(page) == pytest.approx([0.4, 0.3], abs=0.02)
    glide(page, pause, meant)  # it picks up the dot on reaching it
    page.mouse.move(*on_pad(page, 0.8, 0.3))
    hands.pause_soon(page)
    np.testing.assert_allclose(values(sitting)[[0, -1]], [[0, 0], [0.8, 0.3]], atol=0.02)
    assert np.abs(values(sitting)[1:-1] - [0.4, 0.3]).max() < 0.17


@pytest.mark.long
def test_a_mouse_that_stays_on_the_pad_gets_the_dot(page, begin):
    sitting = begin(feeltrace={})
    click(page, "Play")
    page.mouse.move(*on_pad(page, -0.6, 0.6))
    says(page, "Click or press Space to pause")
    hands.pause_soon(page)
    np.testing.assert_allclose(values(sitting), [[0, 0], [-0.6, 0.6]], atol=0.02)


@on_devices("laptop", long=("phone", "firefox"))
def test_listening_again_shows_the_rating_and_stops_where_it_ends(page, begin):
    sitting = begin(earlier=RATED, feeltrace={})
    hands.seek(page, 0.3)
    assert hands.dot(page) == [0.5, 0]
    click(page, "Listen again")
    page.mouse.move(*on_pad(page, 0.5))
    until(page, "media.paused && !media.seeking && Math.abs(media.currentTime - 1.2) < 0.001")
    assert hands.dot(page) == [-0.5, 0]
    assert len(sitting.events()) == len(RATED)


@on_devices("laptop", long=("phone", "firefox"))
@pytest.mark.long
def test_taking_the_dot_rates_anew_and_undo_brings_the_old_rating_back(page, begin):
    sitting = begin(earlier=[("play", 0, 0.5, 0), ("at", 50)], feeltrace={})
    hands.seek(page, 10)
    hands.tap(page, on_pad(page, -0.5))
    hands.pause_soon(page)
    np.testing.assert_allclose(values(sitting)[:, 0], [0.5, -0.5, 0.5], atol=0.02)
    sitting.open(page)  # undo outlasts a reload
    click(page, "Undo")
    assert (values(sitting).tolist(), hands.ready(page)) == ([[0.5, 0]], pytest.approx(10, abs=1e-3))


def test_a_rater_whose_dot_never_moved_is_asked_before_the_hand_in(page, begin):
    begin(1, feeltrace={})
    hands.play_out(page)
    says(page, "The dot never moved")
    assert not hands.can_click(page, "Finish this clip")
    click(page, "Yes, finish")
    says(page, "Thank you")


@on_devices("laptop")
@pytest.mark.long
def test_an_unbounded_trace_goes_on_from_where_it_was_after_a_reload(page, begin):
    sitting = begin(feeltrace=UNBOUNDED)
    hands.play(page)
    for _ in range(7):
        page.keyboard.press("ArrowUp")
    paused = hands.pause_soon(page)
    sitting.open(page)
    assert hands.ready(page) == pytest.approx(paused, abs=0.09)
    hands.play(page)
    before = hands.dot(page)
    page.evaluate("addEventListener('wheel', () => (window.turned = true))")
    page.mouse.wheel(0, -100)
    wait_for(page, "window.turned")
    hands.pause_soon(page)
    assert before[0] > 0.5
    assert values(sitting)[:, 0].tolist() == list(range(9))


@on_devices("phone", long=())
def test_a_finger_moves_a_bounded_dot_by_tapping_and_by_sliding(page, begin):
    sitting = begin(feeltrace={})
    hands.tap(page, on_pad(page, 0, 0))
    hands.tap(page, on_pad(page, 0.5, -0.5))
    hands.drag(page, on_pad(page, -0.2, 0), on_pad(page, -0.6, 0))
    rest(page)
    click(page, "Pause")
    np.testing.assert_allclose(
        values(sitting)[[0, 1, 2, -1]], [[0, 0], [0.5, -0.5], [-0.2, 0], [-0.6, 0]], atol=0.02
    )


@on_devices("phone", long=())
def test_a_finger_moves_an_unbounded_dot_by_tapping_and_by_sliding(page, begin):
    sitting = begin(feeltrace=UNBOUNDED)
    hands.play(page)
    hands.tap(page, on_pad(page, -0.9))
    for _ in range(2):
        hands.drag(page, on_pad(page, -0.5), on_pad(page, 0.5))
    rest(page)
    click(page, "Pause")
    np.testing.assert_allclose(values(sitting)[[0, 1, -1], 0], [0, -1, 9], atol=0.1)
    assert page.evaluate("scrollY") == 0


def test_the_dot_is_where_the_stick_is_once_the_stick_has_been_pushed(page, begin):
    page.add_init_script(GAMEPAD)
    sitting = begin(feeltrace={})
    changes = ["gamepad.buttons[0].pressed = true", "gamepad.axes = [0.12, 0]", "gamepad.axes = [0.3, -0.6]"]
    for change in [*changes, "gamepad.axes = [-1, 1]", "gamepad.axes = [0, 0]"]:
        page.evaluate(change)
        drawn(page)
    rest(page)
    page.evaluate("dispatchEvent(Object.assign(new Event('gamepaddisconnected'), { gamepad }))")
    until(page, "media.paused")
    np.testing.assert_allclose(values(sitting), [[0, 0], [0.6, 0.3], [-0.707, -0.707], [0, 0]], atol=1e-3)


@pytest.mark.long
def test_the_stick_sets_the_speed_of_an_unbounded_dot(page, begin):
    page.add_init_script(GAMEPAD)
    sitting = begin(feeltrace=UNBOUNDED)
    hands.play(page)
    page.evaluate("gamepad.axes = [0, -1]")
    rest(page)
    page.evaluate("gamepad.axes = [0, 0.1]")
    rest(page)
    hands.pause_soon(page)
    rising = values(sitting)[:, 0]
    assert (np.diff(rising) > 0).all() and rising[-1] > 1
