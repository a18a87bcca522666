"""Each rater's way through a running study: joining, the next step, and the end."""

import asyncio
import itertools
import sqlite3
import time
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool

from raterfuse.errors import InputError
from raterfuse.studio.dispatch import roster
from raterfuse.studio.dispatch.pool import Offer, Pool
from raterfuse.studio.dispatch.questions import ask
from raterfuse.studio.protocol import Step, Study
from raterfuse.studio.recorder import Questions
from raterfuse.studio.store.collected import Collected, Summary, store_summaries
from raterfuse.studio.store.database import snapshot
from raterfuse.studio.store.links import Links

_LOST_CLIPS = "While you were away, some of your clips went to someone else. All that you finished is saved."
_LOST_PLACE = "You were away for a long time, so your place in the study has gone to someone else."
_NOTHING_TO_DO = "The study has no clips for you at the moment."
FULL = "This study is full. Places can become free again, so you may want to try later."


class ToolProgress(NamedTuple):
    """How far a rater is with one tool. Steps include the tutorial and the calibration."""

    tool: str
    steps: int
    done: int
    clips: int
    clips_done: int


class Ending(NamedTuple):
    finished: bool  # False if the rater's part ended without their finishing it
    text: str
    code: str | None = None
    return_url: str | None = None


@dataclass(frozen=True)
class Standing:
    parts: list[ToolProgress]
    at_most: bool  # whether the rater may be given fewer clips than `parts` says
    begun: bool
    notice: str | None
    ending: Ending | None

    @property
    def progress(self) -> float:
        return sum(part.done for part in self.parts) / max(1, sum(part.steps for part in self.parts))


class Dispatcher:
    """Use it from the event loop's thread only, so that its transactions never interleave with others."""

    def __init__(self, study: Study, db: sqlite3.Connection, links: Links) -> None:
        self._study, self._db, self._links = study, db, links
        self._pool = Pool(study, study.plan.design, db) if study.plan.design else None
        self._handing_out = asyncio.Lock()
        self._started_at = time.time()

    async def next_step(self, rater: str) -> Step | None:
        """The rater's first unfinished step. Clips are handed out as they are needed."""
        steps = await self._update(rater)
        return next((step for step, done in steps if not done), None)

    async def standing(self, rater: str) -> Standing:
        steps = await self._update(rater)
        parts, at_most = [], False
        for tool, of_tool in itertools.groupby(steps, key=lambda item: item[0].tool):
            done = [(step.role == "rating", done) for step, done in of_tool]
            clips = [is_done for is_clip, is_done in done if is_clip]
            # An adaptive study has only handed out the current clip.
            open_ended = self._study.is_adaptive(tool) and not all(clips)
            more = max(0, self._study.clips_per_rater(tool) - len(clips)) if open_ended else 0
            steps_done = sum(is_done for _, is_done in done)
            parts.append(ToolProgress(tool, len(done) + more, steps_done, len(clips) + more, sum(clips)))
            at_most |= more > 0
        entry = roster.entry_of(self._db, rater)
        return Standing(
            parts=parts,
            at_most=at_most,
            begun=self._db.execute("SELECT 1 FROM tasks WHERE rater = ?", (rater,)).fetchone() is not None,
            notice=_LOST_CLIPS if entry.lost_clips else None,
            ending=self._ending(entry, has_worked=bool(steps)) if all(done for _, done in steps) else None,
        )

    async def questions(self, rater: str, step: Step) -> Questions:
        def choose() -> Questions:
            with snapshot(self._study.store) as db:
                return ask(self._study, Collected(db), rater, step)

        return await run_in_threadpool(choose)

    def away(self, db: sqlite3.Connection) -> list[str]:
        """The raters who have abandoned their work, longest away first."""
        if not (self._pool or self._study.plan.crowd):
            return []
        # The clock starts with the server, since nobody could work while it was down.
        since = time.time() - self._study.plan.abandoned_after_s
        return roster.silent_since(db, since) if since > self._started_at else []

    def has_a_place(self) -> bool:
        return self._leavers() is not None

    async def join(self, ticket: str, worker_id: str | None) -> str:
        """Give someone who has consented a place in the crowd, and return their name as a rater."""
        assert self._study.plan.crowd
        async with self._handing_out:
            if rater := roster.holder_of(self._db, ticket, worker_id):
                return rater
            if roster.has_joined(self._db, worker_id):
                raise InputError(
                    "This ID has already joined. To continue, open this page in the browser that you used "
                    "then, or use your personal link. If you have neither, ask the researcher for your link."
                )
            rater, leavers = roster.new_name(self._db), self._leavers()
            offers = await self._offers(rater) if leavers is not None else []
            if leavers is None or (self._pool and not any(offer.clips for offer in offers)):
                raise InputError(FULL)
            with self._db:
                for leaver in leavers:
                    roster.set_ending(self._db, leaver, "timed out")
                    if self._pool:
                        self._pool.take_back(leaver)
                roster.add_member(self._db, rater, ticket, worker_id, self._study.plan.crowd.consent)
                if self._pool:
                    self._pool.hand_out(rater, offers)
            self._links.admit([rater])
            return rater

    def _leavers(self) -> list[str] | None:
        """Who must give up their place for one more to join, or None if the crowd is full."""
        assert self._study.plan.crowd
        needed = max(0, roster.places_taken(self._db) + 1 - self._study.plan.crowd.places)
        members = (rater for rater in self.away(self._db) if roster.entry_of(self._db, rater).is_member)
        leavers = list(
            itertools.islice((rater for rater in members if not self._has_finished(rater)), needed)
        )
        return leavers if len(leavers) == needed else None

    def _has_finished(self, rater: str) -> bool:
        steps = self._steps(rater)
        return bool(steps) and all(done for _, done in steps)

    async def _update(self, rater: str) -> list[tuple[Step, bool]]:
        """Note that the rater is here, hand out clips if they need some, and return their steps."""
        if summaries := await self._new_summaries(rater):
            with self._db:
                store_summaries(self._db, summaries)
        if not (self._pool or self._study.plan.crowd):
            return self._steps(rater)
        async with self._handing_out:
            entry = roster.entry_of(self._db, rater)
            if entry.is_member and entry.ending:  # they have had their code, or their place is gone
                return [(step, done) for step, done in self._steps(rater) if done]
            offers = await self._offers(rater)
            with self._db:
                roster.check_in(self._db, rater)
                if self._pool:
                    self._pool.hand_out(rater, offers)
                steps = self._steps(rater)
                if steps and all(done for _, done in steps):
                    released = any(offer.released for offer in offers)
                    roster.set_ending(self._db, rater, "released" if released else "finished")
            return steps

    async def _offers(self, rater: str) -> list[Offer]:
        if self._pool is None or not (wanted := self._pool.wanted(rater)):
            return []
        away = set(self.away(self._db)) - {rater}
        return await run_in_threadpool(self._pool.offers, rater, wanted, away)

    async def _new_summaries(self, rater: str) -> list[Summary]:
        def replay() -> list[Summary]:
            with snapshot(self._study.store) as db:
                collected = Collected(db)
                return [collected.summary(task) for task in collected.unsummarized_tasks(rater)]

        return await run_in_threadpool(replay)

    def _steps(self, rater: str) -> list[tuple[Step, bool]]:
        query = "SELECT tool, role, clip FROM tasks WHERE rater = ? AND done"
        done = set(map(tuple, self._db.execute(query, (rater,))))
        steps = self._study.steps_of(rater, self._pool.clips_of(rater) if self._pool else None)
        return [(step, (step.tool, step.role, step.clip) in done) for step in steps]

    def _ending(self, entry: roster.Entry, has_worked: bool) -> Ending:
        plan = self._study.plan
        if entry.ending == "timed out":
            return Ending(finished=False, text=_LOST_PLACE)
        if not (has_worked or entry.ending):
            return Ending(finished=False, text=_NOTHING_TO_DO)
        if plan.crowd is None:
            return Ending(finished=True, text=plan.farewell)
        address = plan.crowd.return_url.replace("{worker_id}", quote(entry.worker_id or "", safe=""))
        return Ending(True, plan.farewell, plan.crowd.completion_code or None, address or None)
