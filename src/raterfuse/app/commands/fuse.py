"""Turn a file or folder of ratings into gold standards.

  raterfuse fuse ratings/ --out results
  raterfuse fuse log.xlsx --out results fusion=mean data.rate_hz=1 data.scale=[1,5]
  raterfuse fuse new/ --out more --raters results/raters.json

It writes gold/<clip>.csv, plots/<clip>.svg, the fitted raters and a record of the settings.
"""

import argparse
import dataclasses
import sys
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from raterfuse.app.commands import reading
from raterfuse.app.commands.publishing import publishing
from raterfuse.app.notes import gold_notes
from raterfuse.errors import require
from raterfuse.formats import writers
from raterfuse.fusion.method import Fit
from raterfuse.fusion.progress import shown_by
from raterfuse.messages import plural, some
from raterfuse.report.plots.clip_svg import write_plots
from raterfuse.storage.fits import load_fit, save_fit

_SHOWN_NOTES = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reading.add_arguments(parser, out="gold")
    parser.add_argument(
        "--raters", type=Path, metavar="FILE", help="apply a saved raters.json, and fit nothing"
    )
    parser.add_argument("--xlsx", action="store_true", help="also write every clip into gold.xlsx")
    parser.add_argument("--muse", action="store_true", help="also write muse/<clip>.csv in MuSe's layout")
    parser.add_argument("--no-plots", action="store_true", help="leave out the plots")


def main(args: argparse.Namespace) -> int:
    saved = None
    if args.raters:
        chosen = [text for text in args.overrides if text.lstrip("+").startswith("fusion")]
        require(
            not chosen, f"The saved raters bring their own method and settings; leave out {some(chosen)}."
        )
        saved = load_fit(args.raters)
    job = reading.prepare(args, "fuse", stimulus=_needs_stimulus(saved), also=[args.raters] if saved else [])
    if saved:
        settings = job.settings | {"fusion": {"raters": args.raters}}
        job = dataclasses.replace(job, method_name="saved raters", settings=settings)
    with shown_by(partial(tqdm, delay=1, leave=False, disable=None)):
        fit = saved or job.method.fit(job.corpus)
        golds = fit.fuse_all(job.corpus)
    require(
        any(np.isfinite(gold.values).any() for gold in golds.values()),
        f"{job.method_name} found no trace to fuse. Comparisons without a trace need fusion=triplet.",
    )
    notes = gold_notes(golds)
    below = Path() if job.out.resolve().name == "gold" else Path("gold")
    with publishing(job, notes=notes) as folder:
        writers.write_gold(golds, folder / below)
        if not saved:
            save_fit(fit, folder / "raters.json")
        if args.xlsx:
            writers.write_workbook(golds, folder / "gold.xlsx")
        if args.muse:
            writers.write_muse(golds, folder / "muse")
        if not args.no_plots:
            write_plots(job.corpus, golds, job.method_name, folder / "plots")
    for note in notes[:_SHOWN_NOTES]:
        print(note, file=sys.stderr)
    if len(notes) > _SHOWN_NOTES:
        print(f"{len(notes) - _SHOWN_NOTES} more notes are in {job.out / 'fuse.json'}.", file=sys.stderr)
    print(f"Wrote {plural(len(golds), 'gold standard')} ({job.method_name}) to {job.out / below}")
    return 0


def _needs_stimulus(part: object) -> bool:
    """Whether a saved fit, or one that it wraps, needs the new clips' features."""
    if isinstance(part, Fit) and getattr(part, "needs_stimulus", False):
        return True
    return dataclasses.is_dataclass(part) and any(map(_needs_stimulus, vars(part).values()))
