import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from raterfuse.studio.store.replay import Event, actions, answers, marks, steps
from raterfuse.studio.store.tools import Tool
from raterfuse.timegrid import hold

FEELTRACE, LIKERT, AFFECTRANK = (Tool(kind=kind) for kind in ("feeltrace", "likert", "affectrank"))


def each_second(tool, events, end_s):
    rows = steps(tool, [Event(*event) for event in events])
    return hold(rows[:, 0], rows[:, 1:].T, end_s, rate_hz=1, start_s=0, samples=end_s)


def test_a_stretch_played_again_replaces_only_itself():
    first = [("play", 0, 0.1), ("move", 3, 0.2), ("at", 6)]
    again = [("play", 2, 0.9), ("at", 4)]
    assert each_second(FEELTRACE, first + again, 6)[0].tolist() == [0.1, 0.1, 0.9, 0.9, 0.2, 0.2]


def test_a_move_handled_after_a_later_tick_keeps_its_own_time():
    events = [("play", 0, 0.0), ("at", 1.5), ("move", 1, 1.0), ("at", 2)]
    assert each_second(FEELTRACE, events, 2)[0].tolist() == [0, 1]


@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11), st.integers(0, 11)), min_size=1, max_size=8)
)
def test_replay_equals_painting_each_run_over_the_last(runs):
    painted, events = np.full(12, np.nan), []
    for colour, (start, turn, end) in enumerate(map(sorted, runs)):
        painted[start:turn], painted[turn:end] = colour, -colour
        events += [("play", start, colour), ("move", turn, -colour), ("at", end)]
    reached = int(np.flatnonzero(~np.isnan(painted)).max(initial=0)) + 1
    np.testing.assert_array_equal(each_second(FEELTRACE, events, reached)[0], painted[:reached])


def test_likert_starts_at_one_and_holds_each_level():
    events = [("mark", 4, 5), ("mark", 2, 4), ("mark", 2, 3), ("mark", 3, 2), ("erase", 3)]
    assert each_second(LIKERT, events, 5)[0].tolist() == [1, 1, 3, 3, 5]


def test_affectrank_changes_add_up_and_one_erase_takes_back_one():
    events = [("mark", 1, 1, -1), ("mark", 1, 1, 0), ("mark", 1, 1, 1), ("erase", 1), ("mark", 2, -1, -1)]
    assert each_second(AFFECTRANK, events, 3).tolist() == [[0, 2, 1], [0, -1, -2]]


def test_undo_takes_back_the_latest_action_wherever_it_is_in_the_clip():
    events = [Event("mark", 2, 1), Event("mark", 8, -1), Event("at", 3), Event("undo", 3)]
    assert marks(AFFECTRANK, events) == [(2, 1, 0)]
    assert marks(AFFECTRANK, [*events, Event("redo", 3)]) == [(2, 1, 0), (8, -1, 0)]
    assert marks(AFFECTRANK, [*events, Event("mark", 4, 1), Event("redo", 4)]) == [(2, 1, 0), (4, 1, 0)]


def test_a_shift_moves_one_point_and_is_undone_in_one_step():
    events = [Event("mark", 1, 2), Event("mark", 3, 4), Event("shift", 2, 5, 3)]
    assert marks(LIKERT, events) == [(1, 2, 0), (2, 5, 0)]
    assert marks(LIKERT, [*events, Event("undo", 0)]) == [(1, 2, 0), (3, 4, 0)]


def test_undoing_a_stretch_uncovers_the_one_that_it_replaced():
    events = [("play", 0, 0.1), ("at", 4), ("play", 1, 0.9), ("move", 2, 0.8), ("at", 3), ("undo", 3)]
    assert each_second(FEELTRACE, events, 4)[0].tolist() == [0.1] * 4
    assert each_second(FEELTRACE, [*events, ("redo", 1)], 4)[0].tolist() == [0.1, 0.9, 0.8, 0.1]


def test_dropped_moves_leave_the_value_that_came_before_them():
    events = [("play", 0, 0.1), ("move", 1, 0.2), ("move", 2, 0.7), ("move", 3, 1), ("drop", 2), ("at", 4)]
    assert each_second(FEELTRACE, events, 4)[0].tolist() == [0.1, 0.2, 0.2, 0.2]
    assert each_second(FEELTRACE, [*events, ("drop", 0)], 4)[0].tolist() == [0.1] * 4


@given(st.lists(st.sampled_from(["mark", "undo", "redo"]), max_size=20))
def test_undo_and_redo_walk_through_the_states_that_there_were(kinds):
    events = [Event(kind, time) for time, kind in enumerate(kinds)]
    states, place = [[]], 0
    for event in events:
        if event.kind == "mark":
            states[place + 1 :] = [[*states[place], event]]
        place = int(np.clip(place + (-1 if event.kind == "undo" else 1), 0, len(states) - 1))
    assert actions(events) == states[place]


def test_erasing_where_no_mark_stands_changes_nothing():
    assert marks(LIKERT, [Event("erase", 1), Event("mark", 2, 3), Event("erase", 1)]) == [(2, 3, 0)]


def test_the_last_answer_to_a_question_counts():
    assert answers([Event("answer", 0, 1, 0), Event("answer", 0, 0, 0), Event("answer", 0, 1, 1)]) == {
        0: 0,
        1: 1,
    }
