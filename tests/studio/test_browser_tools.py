"""The player, AffectRank, Likert and comparisons, in real browsers."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import hands
from tests.support.hands import click
from tests.support.sitting import on_devices
from tests.support.studio_browser import says, until, wait_for
from tests.support.studio_clock import clock_errors

THREE_LEVELS = [("mark", 0, 2), ("mark", 20, 4), ("mark", 40, 3), ("at", 60)]


def test_events_carry_the_time_of_the_frame_on_screen(browser, tmp_path):
    errors = clock_errors(browser, tmp_path, presses=2)
    assert len(errors) == 6
    # A busy machine shows some frames late. A wrong clock would be wrong at every press.
    assert {state: seconds for state, seconds in errors.items() if np.abs(seconds).min() > 0.05} == {}


def test_an_input_that_is_handled_late_gets_the_time_at_which_it_was_made(page, begin):
    sitting = begin(affectrank={})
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
    ((time, *_),) = sitting.marks()
    assert time < (made + handled) / 2


def test_a_rater_can_go_back_but_not_skip_ahead(page, begin):
    begin(affectrank={})
    reached = hands.play_to(page, 0.5)
    assert hands.seek(page, 0.2) == pytest.approx(0.2, abs=1e-3)
    assert hands.seek(page, 50) == pytest.approx(reached, abs=0.05)
    until(page, "true", then="media.currentTime = 50")  # as a media key would
    assert until(page, "media.currentTime < 50 && !media.seeking") == pytest.approx(reached, abs=0.05)


@on_devices("laptop")
@pytest.mark.long
def test_space_after_a_click_on_undo_only_plays(page, begin):
    sitting = begin(earlier=[("mark", 1, 1), ("mark", 2, 1), ("at", 3)], affectrank={})
    click(page, "Undo")
    hands.play_to(page, 3.1)
    assert sitting.marks() == [[1, 1, 0]]


def test_affectrank_has_eight_directions_by_mouse_and_by_key(page, begin):
    sitting = begin(affectrank={})
    hands.play(page)
    for choice in page.locator(".choice").all():
        choice.click()
    for key in "wedcxzaq":
        page.keyboard.press(key)
    hands.pause_soon(page)
    clockwise = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]]
    expect(page.locator(".arrows svg")).to_have_count(16)
    expect(page.locator(".choice").nth(3)).to_have_attribute("aria-label", "Towards inactive and pleasant")
    assert [list(event[2:]) for event in sitting.events() if event.kind == "mark"] == clockwise * 2


def test_affectrank_takes_one_dimension_with_any_labels(page, begin):
    sitting = begin(affectrank={"dimensions": {"name": "power", "low": "<meek>", "high": "bold & loud"}})
    expect(page.locator(".label")).to_have_text(["bold & loud", "<meek>"])
    hands.play(page)
    for key in ("ArrowUp", "ArrowRight", "e", "ArrowDown", "Space"):
        page.keyboard.press(key)
    assert sorted(mark[1:] for mark in sitting.marks()) == [[-1, 0], [1, 0]]


@pytest.mark.long
def test_affectrank_shows_the_letters_of_the_raters_own_keyboard(page, begin):
    french = [["KeyW", "z"], ["KeyZ", "w"], ["KeyA", "q"], ["KeyQ", "a"]]
    page.add_init_script(f"navigator.keyboard.getLayoutMap = async () => new Map({french})")
    begin(affectrank={})
    expect(page.locator(".key")).to_have_text(list("ZEDCXWQA"))


@on_devices("laptop", long=("phone", "firefox"))
def test_affectrank_takes_no_marks_while_paused(page, begin):
    sitting = begin(earlier=[("at", 5)], affectrank={})
    page.keyboard.press("w")
    click(page, "Towards pleasant")
    assert sitting.marks() == []


@on_devices("laptop", long=("phone", "firefox"))
def test_undo_after_going_back_takes_the_mark_that_was_made_last(page, begin):
    sitting = begin(earlier=[("mark", 2, 1), ("mark", 9, -1), ("at", 10)], affectrank={})
    click(page, "Back 5 s")
    click(page, "Undo")
    assert sitting.marks() == [[2, 1, 0]]
    page.keyboard.press("Control+Shift+z")
    assert sitting.marks() == [[2, 1, 0], [9, -1, 0]]


@pytest.mark.long
def test_listening_again_stops_where_the_marking_has_yet_to_go_on(page, begin):
    begin(earlier=[("at", 0.5)], affectrank={})
    click(page, "Listen again")
    until(page, "media.played.length && media.paused && Math.abs(media.currentTime - 0.5) < 0.001")


def test_a_double_click_on_start_rating_does_not_hand_in_the_clip(page, begin):
    sitting = begin(1, likert={"dimensions": {"name": "joy", "low": "sad", "high": "glad"}})
    hands.play_out(page)
    expect(page.locator("#next")).to_be_enabled()
    page.locator("#next").evaluate("(button) => { button.click(); button.click() }")
    assert "done" not in [event.kind for event in sitting.events()]
    expect(page.locator("details")).to_contain_text("Joy runs from sad at 1 to glad at 5.")


def test_likert_is_heard_then_rated_then_revised(page, begin):
    sitting = begin(3, likert={})
    page.keyboard.press("5")  # the first pass takes no rating
    expect(page.locator("#next")).to_be_disabled()
    hands.play_out(page)
    click(page, "Start rating")
    expect(page.locator("[aria-pressed=true]")).to_have_text("1No stress")
    hands.play_out(page)
    expect(page.locator("[aria-current=step]")).to_have_text("Revise")
    for time, level in ((0.5, 2), (1, 4), (1.5, 3)):
        hands.seek(page, time)
        hands.choose_level(page, level)

    hands.drag_point(page, 2, 2.5 / 3, 5)
    click(page, "Level 4 from")
    page.keyboard.press("Delete")
    hands.seek(page, 2)
    page.get_by_role("button", name="Moderate stress").click()
    np.testing.assert_allclose(sitting.marks(), [[0.5, 2, 0], [2, 3, 0], [2.5, 5, 0]], atol=0.02)


@on_devices("laptop")
def test_backspace_takes_back_the_last_change_and_not_a_point_that_was_dragged_earlier(page, begin):
    sitting = begin(earlier=THREE_LEVELS, likert={})
    hands.drag_point(page, 1, 0.5, 5)
    hands.seek(page, 50)
    page.keyboard.press("1")
    assert not hands.can_click(page, "Remove this point")
    page.keyboard.press("Backspace")
    np.testing.assert_allclose(sitting.marks(), [[0, 2, 0], [30, 5, 0], [40, 3, 0]], atol=0.2)
    page.keyboard.press("Backspace")
    assert sitting.marks() == [[0, 2, 0], [20, 4, 0], [40, 3, 0]]


@on_devices("laptop", long=("phone", "firefox"))
def test_a_point_dragged_past_the_left_edge_replaces_no_other(page, begin):
    sitting = begin(earlier=THREE_LEVELS, likert={})
    hands.drag_point(page, 1, -0.03, 4)
    assert sitting.marks() == [[0, 2, 0], [0.1, 4, 0], [40, 3, 0]]


@on_devices("laptop", long=("phone", "firefox"))
@pytest.mark.long
def test_a_long_timeline_zooms_in_on_a_point_and_tells_its_time(page, begin):
    sitting = begin(600, earlier=[("mark", 100, 2), ("mark", 300, 4), ("at", 600)], likert={})
    click(page, "Level 4 from")
    for _ in range(5):
        click(page, "Zoom in")
    assert not hands.can_click(page, "Level 2 from")
    hands.drag_point(page, 1, 0.75, 4)  # a quarter of the 600 / 32 s in view
    moved_s = sitting.marks()[1][0]
    assert moved_s == pytest.approx(300 + 600 / 32 / 4, abs=0.1)
    says(page, f"Level 4 from 5:{moved_s - 300:04.1f}")
    hands.seek(page, 100)  # the view follows the playhead
    wait_for(page, "$('.ticks').innerText.includes('1:40') && !$('.point').hidden")


def test_a_comparison_plays_its_own_excerpts_before_it_can_be_answered(page, begin):
    sitting = begin(comparisons={"dimensions": "joy", "excerpt_s": 0.5, "count": 2})
    page.keyboard.press("a")
    starts = hands.compare(page, lambda *_: "b")
    says(page, "Question 2 of 2")
    assert not hands.can_click(page, "A is nearer")
    assert [event[2:] for event in sitting.events()] == [(0, 1)]
    np.testing.assert_allclose(starts, sitting.ana.next()["questions"][0], atol=0.05)
