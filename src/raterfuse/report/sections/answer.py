"""The sentence that opens each data set: which method to use, and whether that holds."""

from collections.abc import Collection, Sequence

from raterfuse.report.comparing import contests, quoted
from raterfuse.report.comparing.contests import CONTROLS, Contest
from raterfuse.report.comparing.groups import RunGroup, comparisons
from raterfuse.report.page.document import Block, Notice
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections.gaps import spoken

# The most direct evidence comes first.
_EXCELS = {
    "truth": "follows the known truth best",
    "held_out": "predicts held-out raters best",
    "split_half": "predicts the other half of the panel best",
    "lstm": "is learnt best by the network on the validation clips",
    "ridge": "is learnt best by the ridge model on the validation clips",
}
_NO_ANSWER = (
    "These runs do not say which method to use. For that, run several methods under evaluation=held_out, "
    "which needs only the ratings."
)


def blocks(runs: Sequence[LoggedRun]) -> list[Block]:
    for evaluation in _EXCELS:
        fair = [c for c in comparisons(runs, evaluation) if not (c.is_control or c.badges)]
        # Of the rounds of a screen, the last has the most seeds.
        for comparison in sorted(fair, key=lambda c: (not c.is_current, -c.conditions.get("lstm.seeds", 0))):
            if sentence := _sentence(comparison, evaluation):
                return [Notice(sentence, "finding")]
    return [Notice(_NO_ANSWER, "missing")]


def _sentence(comparison: RunGroup, evaluation: str) -> str:
    """What one comparison says, or "" if it has fewer than two methods to choose from."""
    runs, excels = comparison.runs, _EXCELS[evaluation]
    if evaluation in ("lstm", "ridge"):
        runs = {label: run for label, run in runs.items() if not run.is_smoothed_mean}
        leader = comparison.best(f"{evaluation}/validation_ccc", lambda run: not run.is_smoothed_mean)
        if len(runs) < 2 or not leader:
            return ""
        return advice(contests.of_predictions(runs, evaluation), runs, excels, leader)
    if evaluation == "truth":
        runs = {label: run for label, run in runs.items() if not quoted.saw_the_truth(run)}
        if len(runs) < len(comparison.runs):
            excels += " of the methods that are not given it"
        return advice(contests.of_truth(runs), runs, excels) if len(runs) > 1 else ""
    if not (contest := contests.of_held_out(comparison, evaluation)):
        return ""
    candidates = {*runs, str(contest.mean)}
    if len(candidates) < 2:
        return ""
    sentence = advice(contest, candidates, excels)
    if contest.scores.index[0] == CONTROLS["time_r"]:
        sentence += " Elapsed time alone does better than any of them."
    return sentence


def advice(contest: Contest, candidates: Collection[str], excels: str, leader: str | None = None) -> str:
    """`leader` was chosen on other clips than the contest's; by default it has the highest score."""
    ranked = [label for label in contest.scores.index if label in candidates]
    was_chosen = leader is not None
    leader, over, mean = leader or ranked[0], contest.over, contest.mean
    name = spoken(leader)
    if not over:
        return f"The method that {excels} is {name}, but these data are too few to test whether that holds."
    if mean is not None and leader != mean:
        gains = contest.against(mean).set_index("method")
        if not gains.loc[leader, "lower"] > 0:
            doubt = f"although {name} {excels}, over {over} it is not shown to beat the mean"
            sure = [label for label in ranked if label != mean and gains.loc[label, "lower"] > 0]
            if sure and not was_chosen:
                return f"Use {sure[0]}, the highest of those shown to beat the plain mean: {doubt}."
            return f"Use the plain mean: {doubt}."

    # To be ahead of all, the leader must pass every single test, so these need no correction.
    behind = contest.against(leader).set_index("method")
    rivals = [label for label in ranked if label != leader and not behind.loc[label, "upper_alone"] < 0]
    if not rivals:
        return f"Use {name}: it {excels}, and over {over} its lead on every other method holds."
    close = rivals[0] + (f" or {len(rivals) - 1} more" if len(rivals) > 1 else "")
    doubt = f"over {over} it is not shown to beat {close}"
    if mean is None:
        return f"No method is shown to be best: {name} {excels}, but {doubt}."
    if leader == mean:
        return f"Use the plain mean: it {excels}, though {doubt}."
    return (
        f"Use {name}: it {excels}, and over {over} its lead holds on the plain mean, though not on {close}."
    )
