"""The table that ends a sweep: its runs, best first, each against the plain mean.

Where a model is trained, best means on the validation clips. The test score stands beside it.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from raterfuse.app.sweep.cell import Cell
from raterfuse.storage.runs import read_facts

_MOST_NOTES = 6


def summary(cells: Sequence[Cell]) -> str:
    """A table for each experiment among the finished `cells`, with the methods' notes."""
    blocks = []
    for experiment in dict.fromkeys(cell.experiment for cell in cells):
        own = [cell for cell in cells if cell.experiment == experiment]
        names = score_names(own)
        title = f"{experiment}, ranked by {names[0]}" if names and len(own) > 1 else experiment
        blocks.append("\n".join([title, *_aligned(_rows(own, names)), *_notes(own)]))
    return "\n\n".join(blocks)


def score_names(cells: Sequence[Cell]) -> list[str]:
    """The scores that these cells are shown by. The first, which ranks them, is that of most cells."""
    by_commonness = Counter(cell.scores for cell in cells).most_common()
    return list(dict.fromkeys(name for scores, _ in by_commonness for name in scores))


def _rows(cells: Sequence[Cell], names: list[str]) -> list[list[str]]:
    means = {cell.contest: cell.metrics for cell in cells if cell.method == "mean"}
    compared = {name for cell in cells for name in cell.headlines} if means and len(cells) > 1 else set()
    # Scores from a later round of a race rest on more seeds, so they come first.
    ranked = sorted(cells, key=lambda c: [-c.round, *(-c.metrics.get(name, -math.inf) for name in names)])
    rows = [["", "run"]]
    for name in names:
        rows[0] += [name, "vs mean"] if name in compared else [name]
    for place, cell in enumerate(ranked, 1):
        own, mean = cell.metrics, {} if cell.method == "mean" else means.get(cell.contest, {})
        row = [str(place), cell.name]
        for name in names:
            row.append(_score(own, name))
            if name in compared:
                row.append(f"{own[name] - mean[name]:+.4f}" if name in own and name in mean else "")
        rows.append(row)
    return rows


def _score(metrics: Mapping[str, float], name: str) -> str:
    if name not in metrics:
        return ""
    spread = metrics.get(f"{name.removesuffix('_mean')}_sd") if name.endswith("_mean") else None
    return f"{metrics[name]:.4f} (sd {spread:.3f})" if spread else f"{metrics[name]:.4f}"


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for place, name, *scores in rows:
        padded = [score.rjust(width) for score, width in zip(scores, widths[2:], strict=True)]
        yield "  ".join([place.rjust(widths[0] + 1), name.ljust(widths[1]), *padded]).rstrip()


def _notes(cells: Sequence[Cell]) -> Iterator[str]:
    """Every shift in time is told, however many other notes there are."""
    noted: dict[str, list[str]] = {}
    shifts = set()
    for cell in cells:
        facts = read_facts(cell.folder)
        shifts |= {note for note in facts["notes"] if any(s["note"] in note for s in facts["shifts"][:1])}
        for note in facts["notes"]:
            noted.setdefault(note, []).append(cell.name)
    others = [note for note in noted if note not in shifts]
    for note in (*(note for note in noted if note in shifts), *others[:_MOST_NOTES]):
        names = noted[note]
        yield f"  Note ({names[0] if len(names) == 1 else f'{len(names)} runs'}): {note}"
    if len(others) > _MOST_NOTES:
        yield f"  {len(others) - _MOST_NOTES} more notes are in the runs' run.json."
