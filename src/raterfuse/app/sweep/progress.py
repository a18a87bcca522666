"""Follows a sweep: logs each cell as it ends, and shows how far the others are."""

import os
import sys
from collections.abc import Callable, Sequence

from tqdm import tqdm

from raterfuse.app.sweep.cell import Cell
from raterfuse.app.sweep.launch import Launcher
from raterfuse.errors import InputError


def run_cells(cells: Sequence[Cell], launcher: Launcher, record: Callable[[Cell], None]) -> list[str]:
    """Do what is missing of these cells, and return a line for each cause of failure."""
    missing = [cell for cell in cells if not cell.done]
    if len(missing) < len(cells):
        print(f"{len(cells) - len(missing)} of {len(cells)} cells are done already.", file=sys.stderr)
    for cell in missing:
        cell.failure_file.unlink(missing_ok=True)
        cell.progress_file.unlink(missing_ok=True)
    waiting = list(cells)
    failed: dict[str, list[Cell]] = {}
    several = len({cell.experiment for cell in cells}) > 1

    def name(cell: Cell) -> str:
        return f"{cell.name} on {cell.experiment}" if several else cell.name

    def settle(cell: Cell) -> None:
        waiting.remove(cell)
        cell.progress_file.unlink(missing_ok=True)
        if not cell.done:
            failed.setdefault(cell.failure_file.read_text(encoding="utf-8").partition("\n")[0], []).append(
                cell
            )
        else:
            try:
                record(cell)
            except InputError as error:
                failed.setdefault(str(error), []).append(cell)
        bar.update()
        if cell in missing:
            state = "done" if cell.done else "failed"
            bar.write(f"[{len(cells) - len(waiting)}/{len(cells)} {state}] {name(cell)}", sys.stderr)

    def watch() -> None:
        for cell in [cell for cell in waiting if cell.done or cell.failure_file.exists()]:
            settle(cell)
        if not bar.disable:
            bar.set_postfix_str(" | ".join(cell.name for cell in waiting if cell.progress_file.exists()))

    with tqdm(
        total=len(cells), desc="Cells", unit="cell", leave=False, disable=None, dynamic_ncols=True
    ) as bar:
        watch()
        launcher.run(missing, watch)
    return [
        f"{'; '.join(map(name, group))} failed: {reason}"
        + ("" if group[0].done else f" (see {os.path.relpath(group[0].failure_file)})")
        for reason, group in failed.items()
    ]
