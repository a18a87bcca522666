"""What the researcher should know about settings that are allowed, but may not give what they expect."""

from collections.abc import Iterator

from raterfuse.checking.assignment import FAVOURS_MAJORITY
from raterfuse.messages import plural
from raterfuse.studio.protocol import Study


def cautions(study: Study) -> Iterator[str]:
    plan = study.plan
    if plan.calibration and not any(tool.gives_traces for tool in plan.tools.values()):
        yield "`calibration` has no effect: only FeelTrace and Likert have a calibration clip."
    if plan.design is None:
        return
    if plan.design.assign:
        yield f"Each rater's next clip is chosen from the ratings so far. {FAVOURS_MAJORITY}"
    per_clip, raters = (
        plan.design.raters_per_clip,
        len(plan.raters) + (plan.crowd.places if plan.crowd else 0),
    )
    for tool, clips in study.clips.items():
        each, needed = study.clips_per_rater(tool), len(clips) * (per_clip or 1)
        if raters * each < needed:
            yield (
                f"{tool}: the design needs {plural(needed, 'rating')}, but {plural(raters, 'rater')} with "
                f"{plural(each, 'clip')} each give {raters * each:,}. Add raters, or raise clips_per_rater."
            )
        elif per_clip == 1 or (each == 1 and len(clips) > 1):
            yield (
                f"{tool}: no chain of shared clips connects the raters, so they cannot all be compared. "
                "That takes at least 2 raters a clip and 2 clips a rater."
            )
