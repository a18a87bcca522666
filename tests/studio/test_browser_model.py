"""Seeded walks through input, seeks, undo, reloads, second tabs, outages and failed media.

Whenever the page says that all is saved, the page and the export must both hold the model's rating.
While it does not say so, the export must hold the rating that was last shown as saved.
"""

import numpy as np
import pytest

from tests.support import hands, rating_models
from tests.support.sitting import AWAY, HOME
from tests.support.studio_browser import saved, says, wait_for

MODELS = [rating_models.AffectRank, rating_models.Likert, rating_models.FeelTrace, rating_models.Comparisons]
STOPPED = "what you did here last does not count"


class Walk:
    def __init__(self, sitting, model, seed):
        self.sitting, self.model, self.rng = sitting, model, np.random.default_rng(seed)
        self.page, self.host = sitting.page, HOME
        self.states, self.undone = [model.start], []  # the last of `states` is the rating

    def run(self, rounds):
        moves = [self.undo, self.reload, self.outage, self.failed_media, self.second_tab]
        for move in self.rng.permutation(moves * rounds):
            print(move.__name__)  # shown if the walk fails
            move()
            self.check()
        self.handed_in_elsewhere()

    def check(self):
        self.model.check_page(self.page, self.states[-1])
        saved(self.page)
        self.model.check_export(self.sitting, self.states[-1])

    def act(self, action=None):
        state = (action or self.model.act)(self.page, self.rng, self.states[-1])
        if state is not self.states[-1]:
            self.states, self.undone = [*self.states, state], []

    def undo(self):
        self.act()
        for _ in range(self.rng.integers(1, 5)):
            name, source, target = "Undo", self.states, self.undone
            if len(self.states) == 1 or (self.undone and self.rng.random() < 0.5):
                name, source, target = "Redo", self.undone, self.states
            self.model.check_page(self.page, self.states[-1])
            if hands.can_click(self.page, "Back 5 s") and self.rng.random() < 0.5:
                hands.click(self.page, "Back 5 s")
            hands.click(self.page, name)
            target.append(source.pop())

    def reload(self):
        self.act()  # with its events still on their way
        self.reopen()

    def outage(self):
        last_saved = self.states[-1]
        fault = self.sitting.faults[self.host] = self.rng.choice(["outage", "lost answers"])
        self.act()
        says(self.page, "Not saved yet")
        if fault == "outage":
            self.model.check_export(self.sitting, last_saved)
        if self.rng.random() < 0.5:
            return self.sitting.faults.clear()
        closing, self.page = self.page, self.page.context.new_page()
        closing.close()
        self.sitting.faults.clear()
        return self.reopen()

    def failed_media(self):
        self.sitting.faults[self.host] = "no media"
        # A clip this small is buffered whole, so it takes a nudge to ask the server for it again.
        wait_for(self.page, "(media.src += '?again', media.dispatchEvent(new Event('error')))")
        says(self.page, "The clip cannot be loaded")
        self.act(self.model.act_without_media)
        self.sitting.faults.clear()
        hands.ready(self.page)

    def second_tab(self):
        """Two pages have the clip open, and the one that saves first stands."""
        first, first_host = self.page, self.host
        second_host = self.rng.choice([HOME, AWAY])
        cut_off = second_host != first_host and self.rng.random() < 0.7
        if cut_off:
            self.sitting.faults[first_host] = "outage"
            self.model.act(first, self.rng, self.states[-1])
        second = self.sitting.open(first.context.new_page(), second_host)
        if cut_off or self.rng.random() < 0.5:
            loser, self.page, self.host, self.undone = first, second, second_host, []
        else:
            loser = second
        self.page.bring_to_front()
        self.act()
        saved(self.page)
        self.sitting.faults.clear()
        self.expect_to_stop(loser, by_itself=cut_off)
        loser.close()
        self.page.bring_to_front()

    def handed_in_elsewhere(self):
        self.act()
        self.check()
        before = self.sitting.exported("events/ana.csv").query("counted == 1")
        self.sitting.ana.finish(self.sitting.ana.next())
        self.expect_to_stop(self.page, by_itself=False)
        after = self.sitting.exported("events/ana.csv").query("counted == 1")
        assert after["kind"].tolist() == [*before["kind"], "done"]

    def expect_to_stop(self, page, by_itself):
        page.bring_to_front()
        if not by_itself:
            self.model.poke(page)
        says(page, STOPPED)

    def reopen(self):
        self.sitting.open(self.page, self.host)
        self.undone = []


def walk(begin, model, seed, rounds):
    sitting = begin(rating_models.CLIP_S, earlier=model.earlier, **dict(model.settings))
    Walk(sitting, model(), seed).run(rounds)


@pytest.mark.parametrize("model", [rating_models.Likert, rating_models.FeelTrace])
def test_the_export_equals_what_the_rater_last_saw_as_saved(page, begin, model):
    walk(begin, model, seed=0, rounds=1)


@pytest.mark.long
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("page", "seed"), [("laptop", 1), ("phone", 2), ("firefox", 3)], indirect=["page"])
def test_it_does_so_on_long_walks_and_on_every_device(page, begin, model, seed):
    walk(begin, model, seed, rounds=3)
