"""`rf.assign` applied to a running study."""

from collections.abc import Sequence

from raterfuse.checking.assignment import Forecast
from raterfuse.studio.dispatch.design import Handout
from raterfuse.studio.store.collected import Collected, LiveCorpus


class Adviser:
    """Forecasts for each dimension of one tool, from the ratings that have been handed in."""

    def __init__(self, tool: str, dimensions: Sequence[str], target: float | None) -> None:
        self._target = target
        self._corpora = [LiveCorpus(tool, dimension, handed_in=True) for dimension in dimensions]
        self._forecasts = [Forecast.of({}) for _ in dimensions]

    def update(self, collected: Collected) -> None:
        for axis, corpus in enumerate(self._corpora):
            if corpus.update(collected):
                self._forecasts[axis] = Forecast.of(corpus.clips)

    def releases(self, rater: str) -> bool:
        """Whether the rater adds nothing on any dimension."""
        return all(rater in forecast.adds_nothing for forecast in self._forecasts)

    def next_clips(self, rater: str, clips: Sequence[str], handouts: Sequence[Handout]) -> list[str]:
        """The one clip where the rater adds most, or none if all have reached the target."""
        had = {handout.clip for handout in handouts if handout.rater == rater}
        unseen = [clip for clip in clips if clip not in had]
        pending = [(h.clip, h.rater) for h in handouts if not (h.done or h.abandoned)]
        first = len(handouts) % len(self._forecasts)  # the dimensions take turns at choosing
        for forecast in self._forecasts[first:] + self._forecasts[:first] if unseen else ():
            pairs = forecast.next_pairs(
                clips=unseen, raters=[rater], count=1, pending=pending, target=self._target
            )
            if pairs:
                return [clip for clip, _ in pairs]
        return []
