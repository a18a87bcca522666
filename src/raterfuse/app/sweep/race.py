"""A race over seeds: every cell trains a few, and only the best on validation go on to train more."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from raterfuse.app.sweep.cell import Cell
from raterfuse.messages import plural
from raterfuse.prediction.race import Round, rounds


def race(cells: Sequence[Cell], run: Callable[[Sequence[Cell]], list[Cell]]) -> list[Cell]:
    """Race the cells that have ``finalists`` and seeds, and just `run` the others.

    Cells compete with those that differ from them only in the fusion. Each comes back as it last ran.
    """
    contests: dict[str, list[Cell]] = {}
    for cell in cells:
        if cell.root.finalists and _seeded(cell):
            contests.setdefault(cell.contest, []).append(cell)
    racing = {cell for contest in contests.values() for cell in contest}
    finished = run([cell for cell in cells if cell not in racing])
    schedules = {key: _schedule(contest) for key, contest in contests.items()}
    latest: dict[Cell, Cell] = {}
    for number in count(1):
        entered: dict[Cell, Cell] = {}
        for key, contest in contests.items():
            if number <= len(schedules[key]):
                entered |= _entrants(contest, schedules[key], number, latest)
        if not entered:
            break
        print(f"Round {number} of the race: {plural(len(entered), 'run')}.", file=sys.stderr)
        done = set(run(list(entered.values())))
        latest |= {cell: entrant for cell, entrant in entered.items() if entrant in done}
    return [*finished, *latest.values()]


def _seeded(cell: Cell) -> str | None:
    """The first evaluation that repeats its training over seeds."""
    return next((name for name, node in cell.config["evaluation"].items() if "seeds" in node), None)


def _schedule(contest: Sequence[Cell]) -> list[Round]:
    first = contest[0]
    assert first.root.finalists
    return rounds(
        len(contest), first.config["evaluation"][_seeded(first)]["seeds"], first.root.finalists.count
    )


def _entrants(
    contest: Sequence[Cell], schedule: list[Round], number: int, latest: dict[Cell, Cell]
) -> dict[Cell, Cell]:
    """The cells that reach round `number`, each with what it is in that round."""
    evaluation, this, is_final = _seeded(contest[0]), schedule[number - 1], number == len(schedule)
    chosen = list(contest)
    if number > 1:
        score = next(name for name in contest[0].scores if name.startswith(f"{evaluation}/"))
        left = [cell for cell in contest if cell in latest and latest[cell].round == number - 1]
        chosen = sorted(left, key=lambda cell: -latest[cell].metrics.get(score, -math.inf))[: this.cells]
    if is_final:  # the others are shown against it
        chosen += [cell for cell in contest if cell.method == "mean"]
    entrants = {}
    for cell in chosen:
        nodes = cell.config["evaluation"]
        entrants[cell] = replace(
            cell,
            config=cell.config
            | {"evaluation": nodes | {evaluation: nodes[evaluation] | {"seeds": this.seeds}}},
            overrides=(*cell.overrides, f"++evaluation.{evaluation}.seeds={this.seeds}"),
            name=f"{cell.name} ({'finalist' if is_final else plural(this.seeds, 'seed')})",
            round=number,
        )
    return entrants
