"""The table that ends a sweep: its cells, best first, each against the plain mean."""

import math
from collections.abc import Iterator, Mapping, Sequence

from raterfuse.app.sweep.cell import Cell
from raterfuse.storage.runs import read_facts

_MOST_NOTES = 6


def summary(cells: Sequence[Cell]) -> str:
    blocks = []
    for experiment in dict.fromkeys(cell.experiment for cell in cells):
        own = [cell for cell in cells if cell.experiment == experiment and cell.done]
        if own:
            blocks.append("\n".join([experiment, *_aligned(_rows(own)), *_notes(own)]))
    return "\n\n".join(blocks)


def _rows(cells: Sequence[Cell]) -> list[list[str]]:
    metrics = {cell.key: cell.metrics for cell in cells}
    means = {cell.setting: metrics[cell.key] for cell in cells if _is_plain_mean(cell)}
    columns = list(dict.fromkeys(name for cell in cells for name in cell.headlines))
    ranked = sorted(cells, key=lambda cell: [-metrics[cell.key].get(name, -math.inf) for name in columns])
    against = ["vs mean"] if means and len(cells) > 1 else []
    rows = [["", "run", *(title for name in columns for title in (name, *against))]]
    for place, cell in enumerate(ranked, 1):
        own, mean = metrics[cell.key], {} if _is_plain_mean(cell) else means.get(cell.setting, {})
        row = [str(place), cell.name]
        for name in columns:
            gain = f"{own[name] - mean[name]:+.4f}" if name in own and name in mean else ""
            row += [_score(own, name), gain] if against else [_score(own, name)]
        rows.append(row)
    return rows


def _is_plain_mean(cell: Cell) -> bool:
    return cell.method == "mean"


def _score(metrics: Mapping[str, float], name: str) -> str:
    if name not in metrics:
        return ""
    spread = metrics.get(f"{name.removesuffix('_mean')}_sd") if name.endswith("_mean") else None
    return f"{metrics[name]:.4f}" + (f" (sd {spread:.3f})" if spread else "")


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for place, name, *scores in rows:
        cells = [score.rjust(width) for score, width in zip(scores, widths[2:], strict=True)]
        yield "  ".join([place.rjust(widths[0] + 1), name.ljust(widths[1]), *cells]).rstrip()


def _notes(cells: Sequence[Cell]) -> Iterator[str]:
    noted: dict[str, list[str]] = {}
    for cell in cells:
        for note in read_facts(cell.folder)["notes"]:
            noted.setdefault(note, []).append(cell.name)
    for note, names in list(noted.items())[:_MOST_NOTES]:
        yield f"  Note ({names[0] if len(names) == 1 else f'{len(names)} runs'}): {note}"
    if len(noted) > _MOST_NOTES:
        yield f"  {len(noted) - _MOST_NOTES} more notes are in the jobs' run.json."
