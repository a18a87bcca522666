"""Each tool's own controls, in real Chromium."""

from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import hands
from tests.support.hands import click
from tests.support.scripted import serving, write_study
from tests.support.studio_browser import saved, until
from tests.support.studio_clock import clock_errors


@pytest.fixture
def begin(page, tmp_path):
    """Opens the first clip with the given tool, and returns a function that gives the work that is stored."""
    with ExitStack() as stack:

        def open_clip(duration_s=60, **tools):
            ana = stack.enter_context(serving(write_study(tmp_path, duration_s, tools=tools)))["ana"]
            ana.finish(ana.next())
            page.goto(ana.link)
            click(page, "Continue")
            hands.ready(page)
            return lambda: saved(page) or ana.next()

        yield open_clip


def test_events_carry_the_time_of_the_frame_on_screen(browser, tmp_path):
    errors = clock_errors(browser, tmp_path, presses=2)
    assert len(errors) == 6
    # A busy machine shows some frames late. A wrong clock would be wrong at every press.
    assert {state: seconds for state, seconds in errors.items() if np.abs(seconds).min() > 0.05} == {}


def test_an_input_that_is_handled_late_gets_the_time_at_which_it_was_made(page, begin):
    stored = begin(affectrank={})
    page.keyboard.press("Space")
    until(page, "media.currentTime > 0.2")
    made, handled = page.evaluate("""async () => {
        const media = document.querySelector("audio");
        const event = new KeyboardEvent("keydown", { code: "KeyW", key: "w", bubbles: true });
        const made = media.currentTime;
        while (media.currentTime < made + 1) await new Promise((resolve) => setTimeout(resolve, 10));
        document.body.dispatchEvent(event);
        return [made, media.currentTime];
    }""")
    page.keyboard.press("Space")
    ((time, *_),) = stored()["marks"]
    assert time < (made + handled) / 2


def test_affectrank_has_eight_directions_by_mouse_and_by_key(page, begin):
    stored = begin(affectrank={})
    page.keyboard.press("w")  # too early: nothing has played yet
    hands.play_to(page, 0.1)
    for choice in page.locator(".choice").all():
        choice.click()
    for key in "wedcxzaqq":
        page.keyboard.press(key)
    page.keyboard.press("Backspace")
    clockwise = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]]
    expect(page.locator(".arrows svg")).to_have_count(16)
    expect(page.locator(".choice").nth(3)).to_have_attribute("aria-label", "Towards inactive and pleasant")
    assert [mark[1:] for mark in stored()["marks"]] == clockwise * 2


def test_affectrank_takes_one_dimension_with_any_labels(page, begin):
    stored = begin(affectrank={"dimensions": {"name": "power", "low": "<meek>", "high": "bold & loud"}})
    expect(page.locator(".label")).to_have_text(["bold & loud", "<meek>"])
    hands.play_to(page, 0.1)
    for key in ("ArrowUp", "ArrowRight", "e", "ArrowDown"):
        page.keyboard.press(key)
    assert [mark[1:] for mark in stored()["marks"]] == [[1, 0], [-1, 0]]


def test_a_rater_can_go_back_but_not_skip_ahead(page, begin):
    begin(affectrank={})
    reached = hands.play_to(page, 0.5)
    assert hands.seek(page, 0.2) == pytest.approx(0.2, abs=1e-3)
    assert hands.seek(page, 50) == pytest.approx(reached, abs=0.05)
    until(page, "true", then="media.currentTime = 50")  # as a media key would
    assert until(page, "media.currentTime < 50 && !media.seeking") == pytest.approx(reached, abs=0.05)


def test_playing_and_pausing_by_a_headsets_button_is_recorded_too(page, begin):
    stored = begin(feeltrace={})
    until(page, "true", then="media.play()")
    expect(page.locator(".play")).to_have_text("Pause")
    paused = until(page, "media.currentTime > 0.3", then="media.pause()")
    expect(page.locator(".play")).to_have_text("Play")
    step = stored()
    assert (len(step["path"]), step["reached_s"]) == (1, pytest.approx(paused, abs=0.09))


def test_a_forgotten_tab_stops_once_its_clip_was_opened_elsewhere(page, begin):
    open_elsewhere = begin(feeltrace={})
    open_elsewhere()
    page.keyboard.press("Space")
    expect(page.get_by_text("You opened this clip in another tab")).to_be_visible()


def test_the_feeltrace_dot_follows_the_mouse_with_no_button_held_and_stays_in_the_circle(page, begin):
    stored = begin(feeltrace={})
    box = page.locator(".pad").bounding_box()
    page.locator(".dot").click()
    page.mouse.move(box["x"] + box["width"] * 0.725, box["y"] + box["height"] / 2)
    until(page, "media.currentTime > 0.1")
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    hands.pause_soon(page)
    page.mouse.move(box["x"] + 50, box["y"] + 200)  # paused: this is no rating
    path = [point[1:] for point in stored()["path"]]
    np.testing.assert_allclose(path, [[0, 0], [0, 0.5], [0.707, -0.707]], atol=0.02)


def test_a_hand_that_overshoots_the_pad_takes_the_dot_to_its_edge(page, begin):
    stored = begin(feeltrace={"dimensions": "tension"})
    box = page.locator(".pad").bounding_box()
    click(page, "Play")
    page.mouse.move(5, 300)  # it has not picked up the dot yet, so this is no rating
    for y in (box["y"] + box["height"] / 2, box["y"] - 30):
        page.mouse.move(box["x"] + 50, y)
    hands.pause_soon(page)
    np.testing.assert_allclose([point[1] for point in stored()["path"]], [0, 0, 1], atol=0.02)


def test_affectrank_shows_the_letters_of_the_raters_own_keyboard(page, begin):
    french = [["KeyW", "z"], ["KeyZ", "w"], ["KeyA", "q"], ["KeyQ", "a"]]
    page.add_init_script(f"navigator.keyboard.getLayoutMap = async () => new Map({french})")
    begin(affectrank={})
    expect(page.locator(".key")).to_have_text(list("ZEDCXWQA"))


def test_a_double_click_on_start_rating_does_not_hand_in_the_clip(page, begin):
    stored = begin(1, likert={"dimensions": {"name": "joy", "low": "sad", "high": "glad"}})
    hands.play_out(page)
    expect(page.locator("#next")).to_be_enabled()
    page.locator("#next").evaluate("(button) => { button.click(); button.click() }")
    assert stored()["role"] == "rating"
    expect(page.locator("details")).to_contain_text("Joy runs from sad at 1 to glad at 5.")


def test_an_unbounded_trace_goes_on_from_where_it_was_after_a_reload(page, begin):
    stored = begin(feeltrace={"dimensions": "tension", "bounded": False})
    page.keyboard.press("Space")
    for _ in range(7):
        page.keyboard.press("ArrowUp")
    paused = hands.pause_soon(page)
    page.reload()
    click(page, "Continue")
    assert hands.ready(page) == pytest.approx(paused, abs=0.09)
    page.keyboard.press("Space")
    page.mouse.wheel(0, -100)
    until(page, "document.querySelector('.history').getAttribute('d').match(/V/g)?.length > 8")
    hands.pause_soon(page)
    assert [point[1] for point in stored()["path"]][-3:] == [7, 7, 8]


def test_likert_is_heard_then_rated_then_revised(page, begin):
    stored = begin(3, likert={})
    page.keyboard.press("5")  # the first pass takes no rating
    expect(page.locator("#next")).to_be_disabled()
    hands.play_out(page)
    click(page, "Start rating")
    expect(page.locator("[aria-pressed=true]")).to_have_text("1No stress")
    hands.press_at(page, [(0.5, "2"), (1, "4"), (1.5, "3")])
    expect(page.locator("[aria-current=step]")).to_have_text("Revise")

    box = page.locator(".timeline").bounding_box()
    page.locator(".point").nth(2).hover()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 2.5 / 3, box["y"] + box["height"] / 10, steps=2)
    page.mouse.up()
    page.get_by_role("button", name="Level 4 from").click()
    page.keyboard.press("Delete")
    hands.seek(page, 2)
    page.get_by_role("button", name="Moderate stress").click()
    np.testing.assert_allclose(stored()["marks"], [[0.5, 2, 0], [2, 3, 0], [2.5, 5, 0]], atol=0.13)


@pytest.mark.parametrize(
    "tool",
    [
        {"kind": "likert", "levels": [f"Level number {level}" for level in range(9)]},
        {"kind": "affectrank", "dimensions": ["a", {"name": "b", "low": "very unpleasant or distressing"}]},
    ],
)
def test_the_way_on_shows_without_scrolling_on_a_small_laptop(page, begin, tool):
    page.set_viewport_size({"width": 1280, "height": 570})
    begin(tool=tool)
    expect(page.locator("#next")).to_be_in_viewport(ratio=1)


def test_a_rater_whose_link_was_withdrawn_is_told_to_stop(page, begin):
    begin(feeltrace={})
    page.route("**/api/events", lambda route: route.fulfill(status=404))  # as the gate answers it
    page.keyboard.press("Space")
    expect(page.locator("#trouble")).to_contain_text("no longer knows your link")


def test_a_comparison_plays_its_own_excerpts_before_it_can_be_answered(page, begin):
    stored = begin(comparisons={"dimensions": "joy", "excerpt_s": 0.5, "count": 2})
    page.keyboard.press("a")
    starts = hands.compare(page, lambda *_: "b")
    expect(page.get_by_text("Question 2 of 2")).to_be_visible()
    expect(page.get_by_role("button", name="A is nearer")).to_be_disabled()
    step = stored()
    assert step["answered"] == [0]
    np.testing.assert_allclose(starts, step["questions"][0], atol=0.05)
