"""For each tool, what a rater can do, and a model of the rating that should result. None replays events.

A model's *state* is a whole rating. `act` does something at random on a page and returns the new state,
`poke` makes any one input, `check_page` asserts that a page shows a state, and `check_export` that the export
holds it.
"""

import numpy as np

from tests.support import hands
from tests.support.studio_browser import drawn, says, until

CLIP_S = 60
_PLAYED_S = 30  # how far the rater came on an earlier visit, with the tools that keep marks
_SLACK_S = 0.1  # the media's clock, as read from outside, is this rough


def _times_on_lane(page, selector):
    drawn(page)
    lefts = f"[...document.querySelectorAll('{selector}')].map((node) => parseFloat(node.style.left))"
    return [left / 100 * CLIP_S for left in page.evaluate(lefts)]


class AffectRank:
    """A state is a sorted list of (time, change)."""

    settings = (("affectrank", {"dimensions": "level"}),)
    earlier, start = (("at", _PLAYED_S),), ()

    def act(self, page, rng, state):
        before_s = hands.seek(page, rng.uniform(1, _PLAYED_S - 5))
        change = int(rng.choice([-1, 1]))
        name = "Towards high" if change > 0 else "Towards low"
        hands.click(page, name)  # paused, so it does not count
        hands.play(page)
        hands.click(page, name)
        after_s = hands.pause_soon(page)
        known = [time for time, _ in state]
        (time,) = (new for new in _times_on_lane(page, ".arrows svg") if not np.isclose(new, known).any())
        assert before_s <= time <= after_s
        return sorted([*state, (time, change)])

    def act_without_media(self, page, rng, state):
        hands.click(page, "Towards high")
        return state

    def poke(self, page):
        hands.click(page, "Play")

    def check_page(self, page, state):
        np.testing.assert_allclose(_times_on_lane(page, ".arrows svg"), [t for t, _ in state], atol=1e-3)
        turns = "[...document.querySelectorAll('.arrows path')].map((path) => path.getAttribute('transform'))"
        assert page.evaluate(turns) == [f"rotate({90 - 90 * change})" for _, change in state]

    def check_export(self, sitting, state):
        marks = sitting.exported("*/changes.csv").query("change != 0")[["time", "change"]]
        np.testing.assert_allclose(marks, np.reshape(state, (-1, 2)), atol=1e-3)


class Likert:
    """A state is a sorted list of (time, level)."""

    settings = (("likert", {}),)
    earlier, start = (("at", _PLAYED_S),), ()

    def act(self, page, rng, state):
        if state and rng.random() < 0.5:
            return self.act_without_media(page, rng, state)
        # Points stay far enough apart for a finger to tell them apart.
        free = [time for time in range(1, _PLAYED_S) if all(abs(time - at) > 5 for at, _ in state)]
        if not free:
            return self.act_without_media(page, rng, state)
        time = hands.seek(page, rng.choice(free))
        level = self._another_level(rng, self._levels(state, [time])[0])
        hands.choose_level(page, level)
        return sorted([*state, (time, level)])

    def act_without_media(self, page, rng, state):
        if not state:
            return state
        index = rng.integers(len(state))
        others = [*state[:index], *state[index + 1 :]]
        if rng.random() < 0.3:
            hands.tap(page, hands.spot(page, f"document.querySelectorAll('.point')[{index}]"))
            hands.click(page, "Remove this point")
            return others
        time, level = state[index][0] + rng.uniform(-0.5, 0.5), self._another_level(rng, state[index][1])
        hands.drag_point(page, index, time / CLIP_S, level)
        shown = _times_on_lane(page, ".point")[index]
        assert abs(shown - np.clip(time, 0, _PLAYED_S)) < 0.4  # a pixel or two
        return sorted([*others, (shown, level)])

    def poke(self, page):
        hands.tap(page, hands.spot(page, "$('.level[aria-pressed=false]')"))

    def check_page(self, page, state):
        np.testing.assert_allclose(_times_on_lane(page, ".point"), [time for time, _ in state], atol=1e-3)
        names = page.evaluate("[...document.querySelectorAll('.point')].map((point) => point.ariaLabel)")
        assert [int(name.split()[1]) for name in names] == [level for _, level in state]

    def check_export(self, sitting, state):
        levels = self._levels(state, np.arange(0.0005, _PLAYED_S, 0.001))
        exported = sitting.exported("*/ratings.csv").dropna()["value"][:_PLAYED_S]
        np.testing.assert_allclose(exported, levels.reshape(_PLAYED_S, -1).mean(axis=1), atol=0.01)

    def _levels(self, state, times):
        starts, levels = np.transpose([(-1, 1), *state])
        return levels[starts.searchsorted(times, side="right") - 1]

    def _another_level(self, rng, level):
        return int(rng.choice([other for other in range(1, 6) if other != level]))


class FeelTrace:
    """A state holds the least and the most that the trace can be, for each 10 ms that was rated."""

    settings = (("feeltrace", {"dimensions": "level"}),)
    earlier, start = (), np.empty((2, 0))

    def act(self, page, rng, state):
        reached_s = state.shape[1] / 100
        start_s = hands.seek(page, rng.choice([CLIP_S, rng.uniform(0, reached_s)]))
        first, second = rng.uniform(-0.8, 0.8, 2)
        with hands.pressing(page, hands.on_pad(page, first)) as move:
            target = hands.on_pad(page, second)
            before_s = until(page, f"media.currentTime > {start_s + 0.3}")
            move(target)
            drawn(page)
            after_s = hands.now(page)
        end_s = hands.pause_at(page, after_s + 0.4)
        return self._painted(state, [(start_s, before_s, first), (after_s, end_s, second)])

    def act_without_media(self, page, rng, state):
        hands.tap(page, hands.on_pad(page, 0.9))
        return state

    def poke(self, page):
        hands.tap(page, hands.on_pad(page, 0.9))

    def check_page(self, page, state):
        assert abs(hands.seek(page, CLIP_S) - state.shape[1] / 100) < 2 * _SLACK_S
        for index in range(15, state.shape[1], 40):
            hands.seek(page, index / 100)
            assert state[0, index] <= hands.dot(page)[0] <= state[1, index]

    def check_export(self, sitting, state):
        table = sitting.exported("*/ratings.csv")
        exported = np.empty(0) if table is None else table.dropna()["value"].to_numpy()
        whole = state.shape[1] // 20
        assert abs(len(exported) - state.shape[1] / 20) < 2
        least, most = state[:, : 20 * whole].reshape(2, whole, 20).mean(axis=2)[:, : len(exported)]
        assert ((least <= exported[:whole]) & (exported[:whole] <= most)).all()

    def _painted(self, state, pieces):
        """`pieces` are (from, to, value). Between them and at their edges, any value is possible."""
        start_s, end_s = pieces[0][0], pieces[-1][1]
        times = np.arange(max(state.shape[1], round(100 * end_s))) / 100
        painted = np.pad(state, [(0, 0), (0, len(times) - state.shape[1])])
        painted[:, (times > start_s - _SLACK_S) & (times < end_s + _SLACK_S)] = [[-1], [1]]
        for from_s, to_s, value in pieces:
            painted[:, (times > from_s + 0.02) & (times < to_s - _SLACK_S)] = [[value - 0.02], [value + 0.02]]
        return painted


class Comparisons:
    """A state lists, for each answer, when the reference and the chosen excerpt were heard to begin."""

    settings = (("comparisons", {"dimensions": "level", "excerpt_s": 0.5, "count": 99}),)
    earlier, start = (), ()

    def act(self, page, rng, state):
        option = rng.integers(2)
        reference_s, *options_s = hands.compare(page, lambda *_: "ab"[option])
        return [*state, (reference_s, options_s[option])]

    def act_without_media(self, page, rng, state):
        for key in ("Space", "a"):
            page.keyboard.press(key)
        return state

    def poke(self, page):
        hands.compare(page, lambda *_: "a")

    def check_page(self, page, state):
        says(page, f"Question {len(state) + 1} of 99")

    def check_export(self, sitting, state):
        table = sitting.exported("*/comparisons.csv")
        exported = np.empty((0, 2)) if table is None else table[["reference_s", "nearer_s"]]
        np.testing.assert_allclose(exported, np.reshape(state, (-1, 2)), atol=0.3)
