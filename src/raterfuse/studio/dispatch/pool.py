"""The clips of a study with a design: who holds which, and which can be handed out."""

import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from raterfuse.storage.cache import digest
from raterfuse.studio.dispatch import roster
from raterfuse.studio.dispatch.adviser import Adviser
from raterfuse.studio.dispatch.design import Handout, balanced_clips
from raterfuse.studio.protocol import Study
from raterfuse.studio.store.collected import Collected
from raterfuse.studio.store.database import snapshot
from raterfuse.studio.study_file.plan import Design

# A clip that was passed on is the rater's again if their open tab hands it in after all.
_HELD = """SELECT h.rater, h.tool, h.clip, coalesce(done, 0) AS done FROM handouts AS h
           LEFT JOIN tasks AS t ON (t.rater, t.tool, t.role, t.clip) = (h.rater, h.tool, 'rating', h.clip)
           WHERE (done OR NOT passed_on)"""


class Offer(NamedTuple):
    """What one rater can be given with one tool."""

    tool: str
    clips: Sequence[str] = ()
    taken_from: Sequence[Handout] = ()
    released: bool = False


class Pool:
    """A fixed design hands out all of a rater's clips at once, and an adaptive one a clip at a time."""

    def __init__(self, study: Study, design: Design, db: sqlite3.Connection) -> None:
        self._study, self._design, self._db = study, design, db
        self._advisers = {
            name: Adviser(name, tool.names, design.target_reliability)
            for name, tool in study.plan.tools.items()
            if study.is_adaptive(name)
        }

    def clips_of(self, rater: str) -> dict[str, dict[str, bool]]:
        """For each tool the rater's clips, and whether each is done."""
        held: dict[str, dict[str, bool]] = {tool: {} for tool in self._study.steps}
        for _, tool, clip, done in self._db.execute(f"{_HELD} AND h.rater = ?", (rater,)):
            if clip in self._study.clips.get(tool, ()):
                held[tool][clip] = bool(done)
        return held

    def wanted(self, rater: str) -> dict[str, int]:
        """The tools with which the rater has nothing to do, each with how many more clips they may have."""
        return {
            tool: more
            for tool, clips in self.clips_of(rater).items()
            if all(clips.values()) and (more := self._study.clips_per_rater(tool) - len(clips)) > 0
        }

    def offers(self, rater: str, wanted: dict[str, int], away: Collection[str]) -> list[Offer]:
        """This only reads, through a connection of its own, so that it can run in a thread."""
        with snapshot(self._study.store) as db:
            return [self._offer(db, rater, tool, count, set(away)) for tool, count in wanted.items()]

    def hand_out(self, rater: str, offers: Iterable[Offer]) -> None:
        """Record the offers, as part of the caller's transaction."""
        for offer in offers:
            given = [(rater, offer.tool, clip) for clip in offer.clips]
            self._db.executemany("REPLACE INTO handouts VALUES (?, ?, ?, 0)", given)
            self._pass_on((handout.rater, offer.tool, handout.clip) for handout in offer.taken_from)

    def take_back(self, rater: str) -> None:
        """Return the rater's unfinished clips to the pool, as part of the caller's transaction."""
        held = self.clips_of(rater)
        self._pass_on((rater, tool, clip) for tool in held for clip, done in held[tool].items() if not done)

    def _pass_on(self, handouts: Iterable[tuple[str, str, str]]) -> None:
        for rater, tool, clip in handouts:
            update = "UPDATE handouts SET passed_on = 1 WHERE (rater, tool, clip) = (?, ?, ?)"
            self._db.execute(update, (rater, tool, clip))
            roster.note_lost_clips(self._db, rater)

    def _offer(self, db: sqlite3.Connection, rater: str, tool: str, count: int, away: set[str]) -> Offer:
        clips = self._study.clips[tool]
        handouts = [
            Handout(holder, clip, bool(done), abandoned=holder in away and not done)
            for holder, _, clip, done in db.execute(f"{_HELD} AND h.tool = ?", (tool,))
            if clip in clips
        ]
        if adviser := self._advisers.get(tool):
            adviser.update(Collected(db))
            return self._advised(adviser, rater, tool, handouts)
        return self._balanced(rater, tool, count, handouts)

    def _balanced(self, rater: str, tool: str, count: int, handouts: list[Handout]) -> Offer:
        clips, per_clip = list(self._study.clips[tool]), self._design.raters_per_clip
        seed = int(digest(self._study.plan.seed, rater, tool)[:8], 16)
        chosen = balanced_clips(rater, clips, handouts, count=count, per_clip=per_clip, seed=seed)
        held = Counter(handout.clip for handout in handouts)
        full = {clip for clip in chosen if per_clip and held[clip] >= per_clip}
        one_a_clip = {h.clip: h for h in handouts if h.abandoned and h.clip in full}
        return Offer(tool, chosen, list(one_a_clip.values()))

    def _advised(self, adviser: Adviser, rater: str, tool: str, handouts: list[Handout]) -> Offer:
        if adviser.releases(rater):
            return Offer(tool, released=True)
        clips, abandoned = list(self._study.clips[tool]), [h for h in handouts if h.abandoned]
        budget = len(clips) * (self._design.raters_per_clip or math.inf)
        spent, held = len(handouts) - len(abandoned), Counter(handout.rater for handout in handouts)
        if self._design.clips_per_rater and not held[rater]:
            # Those at work get their share first. Otherwise a rush would spend the budget on one clip each.
            at_work = {h.rater for h in handouts if not (h.done or h.abandoned)}
            spent += sum(max(0, self._study.clips_per_rater(tool) - held[other]) for other in at_work)
        chosen = adviser.next_clips(rater, clips, handouts) if spent < budget else []
        if not chosen or len(handouts) < budget:
            return Offer(tool, chosen)
        of_this_clip = [handout for handout in abandoned if handout.clip in chosen]
        return Offer(tool, chosen, (of_this_clip or abandoned)[:1])
