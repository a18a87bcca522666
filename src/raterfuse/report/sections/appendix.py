"""What the report was made from, and which parts of the stress paper it has and lacks."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from raterfuse.messages import plural
from raterfuse.report.page.document import Block, Bullets, PageTable, Plot, Section, walk
from raterfuse.report.runs import LoggedRun

PAPER = {  # the name of the block: what it shows, and what it needs
    "table-2": ("The corpus", "evaluation=corpus"),
    "table-4": ("High against low agreement", "evaluation=corpus, and clips of both kinds"),
    "table-5": ("The baselines under an LSTM", "experiment=baselines"),
    "table-6": ("The EM under an LSTM", "experiment=grid"),
    "table-7": ("Other signs of stress", "evaluation=association, and self-reports or EDA"),
    "table-8": ("The crowd layer", "experiment=crowd"),
    "table-9": ("The known truth", "raterfuse download, then experiment=green"),
    "figure-1": ("What was rated", "evaluation=corpus"),
    "figure-3": ("Example ratings", "evaluation=corpus"),
    "figure-4": ("Each rater's distribution", "evaluation=corpus"),
    "figure-5": ("Agreement", "evaluation=corpus"),
    "figure-6": ("The raters' filters", "fusion=em"),
    "heatmap": ("Scores over w_d and w_a", "experiment=grid"),
}
_MOST_NOTES = 30


def index(data_sets: Sequence[Section], extent: str) -> Section:
    names = {
        section.title: {_part(block.name) for block in walk([section]) if isinstance(block, PageTable | Plot)}
        for section in data_sets
    }
    rows = [
        (
            name.replace("-", " ").capitalize(),
            shows,
            ", ".join(title for title, own in names.items() if name in own) or f"Missing: needs {needs}",
        )
        for name, (shows, needs) in PAPER.items()
    ]
    table = PageTable("index", "Where each is", pd.DataFrame(rows, columns=["Part", "Shows", "Under"]))
    source = (
        "Tables and figures are numbered as in Nirjhar and Chaspari, Modeling Gold Standard Moment-to-Moment "
        "Ratings of Perception of Stress from Audio Recordings. Figures marked as quoted are theirs."
    )
    return Section("The stress paper's parts", [extent, source, table])


def _part(name: str) -> str:
    return "heatmap" if name.endswith("-heatmap") else name


def every_run(runs: Sequence[LoggedRun]) -> list[Block]:
    shown = pd.DataFrame(
        [(run.name, run.experiment, run.choice("evaluation"), run.choice("split")) for run in runs],
        columns=["Run", "Experiment", "Evaluation", "Split"],
    )
    table = shown.join(pd.DataFrame([dict(run.metrics) for run in runs]))
    blocks: list[Block] = [*runs[-1].facts.get("account", ())]
    blocks.append(
        PageTable("runs", "The runs, oldest first", table, shown=shown, note="The CSV file has every metric.")
    )
    notes = Counter(note for run in runs for note in dict.fromkeys(run.facts.get("notes", ())))
    if notes:
        lines = [f"{note} ({plural(count, 'run')})" for note, count in notes.most_common(_MOST_NOTES)]
        if len(notes) > _MOST_NOTES:
            lines.append(f"{len(notes) - _MOST_NOTES} more are in the runs' run.json.")
        blocks += ["What the runs noted:", Bullets(lines)]
    return [Section("Every run", blocks, folded=True)]
