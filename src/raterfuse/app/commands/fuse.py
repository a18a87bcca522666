"""Turn a file or folder of ratings into gold standards.

  raterfuse fuse ratings/ --out results
  raterfuse fuse log.xlsx --out results fusion=mean data.rate_hz=1 data.scale=1,5
  raterfuse fuse new/ --out more --raters results/raters.json
  raterfuse fuse ratings/ --out results --release --segments

It writes gold/<clip>.csv, a page index.html that shows every clip, the fitted raters and a record of the
settings. Several dimensions get a folder each.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from raterfuse.app.commands import reading, saved_raters
from raterfuse.app.commands.publishing import Draft, publishing
from raterfuse.app.commands.reading import RatedDimension, Request
from raterfuse.checking.camps import find_camps
from raterfuse.errors import require
from raterfuse.evaluation import splits
from raterfuse.evaluation.fitting import fit_without
from raterfuse.formats import writers
from raterfuse.formats.clip_tables import read_segments
from raterfuse.formats.segment_files import write_segments
from raterfuse.fusion.method import Fit
from raterfuse.fusion.progress import shown_by
from raterfuse.messages import plural, some
from raterfuse.release.contents import FusedDimension, Release, partition
from raterfuse.report.gold_page import gold_page
from raterfuse.report.page.document import write_page
from raterfuse.segments.segmenting import Segmenting
from raterfuse.settings import configure
from raterfuse.storage.fits import save_fit

PAGE = "index.html"

_SHOWN_NOTES = 12
_FLAG_OF = {"segments": "segments", "release": "release", "split": "release"}  # that each group needs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reading.add_arguments(parser, out="gold")
    add = parser.add_argument
    add("--raters", type=Path, metavar="PATH", help="fit nothing: apply this raters.json, or these results")
    add("--segments", action="store_true", help="also cut the gold standard into segments, with classes")
    add("--release", action="store_true", help="also write a corpus to publish, with its datasheet")
    add("--xlsx", action="store_true", help="also write every clip into gold.xlsx")
    add("--muse", action="store_true", help="also write muse/<clip>.csv in MuSe's layout")
    add("--no-plots", action="store_true", help=f"leave out {PAGE}")


def main(args: argparse.Namespace) -> int:
    request, saved = _prepare(args)
    segmenting = configure(Segmenting, request.settings["segments"], "segments.") if args.segments else None
    release = configure(Release, request.settings["release"], "release.") if args.release else None
    parts = _partitions(request) if release else None
    fused = []
    with publishing(request) as draft, shown_by(partial(tqdm, delay=1, leave=False, disable=None)):
        for dimension, fit in zip(request.dimensions, saved, strict=True):
            split = parts or dimension.dataset.split
            result = _fuse(request, dimension, fit, split, segmenting)
            fused.append(result)
            notes = _notes(result, split, fitted=not fit)
            _print(notes, dimension, request)
            _write(result, notes, dimension, request, draft, args)
            draft.record(dimension, notes=notes, shifts=result.golds.shifts, camps=result.camps.members)
        if release and parts:
            _write_release(fused, parts, release, segmenting, request, draft)
    for dimension in request.dimensions:
        count, where = plural(len(dimension.corpus), "gold standard"), _gold_folder(dimension, request)
        print(f"Wrote {count} ({request.method_name}) to {request.out / where}")
    if not args.no_plots:
        print(
            "To see them, open",
            " and ".join(str(request.out / each.folder / PAGE) for each in request.dimensions),
        )
    if release:
        folder = request.out / reading.RELEASE_FOLDER
        print(f"Publish {folder / 'corpus'}. The test labels and the key to the pseudonyms lie beside it.")
    return 0


def _prepare(args: argparse.Namespace) -> tuple[Request, list[Fit | None]]:
    """The request, and the saved fit of each dimension."""
    groups = {text: text.lstrip("+").partition("=")[0].partition(".")[0] for text in args.overrides}
    for text, group in groups.items():
        flag = _FLAG_OF.get(group)
        require(not flag or getattr(args, flag), f"{text} has no effect without --{flag}.")
    if not args.raters:
        request = reading.prepare(args, "fuse", tuple(_FLAG_OF))
        return request, [None] * len(request.dimensions)
    chosen = [text for text, group in groups.items() if group == "fusion"]
    require(not chosen, f"The saved raters bring their own method and settings; leave out {some(chosen)}.")
    require(not args.release, "A release fits its raters without its test clips, so leave out --raters.")
    saved = saved_raters.open_saved(args.raters, args.config_dir)
    stimulus = any(each.fit.needs_stimulus for each in saved)
    request = reading.prepare(args, "fuse", tuple(_FLAG_OF), stimulus=stimulus, also=[s.file for s in saved])
    settings = {**request.settings, "fusion": {"raters": args.raters}}
    alone = len(request.dimensions) == 1
    fits = [saved_raters.saved_for(each.name, saved, alone=alone) for each in request.dimensions]
    return replace(request, method_name="saved raters", settings=settings), [*fits]


def _partitions(request: Request) -> dict[str, str]:
    datasets, given = [each.dataset for each in request.dimensions], request.settings["split"]
    declared = any(dataset.split for dataset in datasets)
    require(
        not (declared and "test_share" in given), "The data declare their test clips; drop split.test_share."
    )
    return partition(datasets, configure(splits.ListedOrHoldout, given, "split."))


def _fuse(
    request: Request,
    dimension: RatedDimension,
    saved: Fit | None,
    parts: Mapping[str, str],
    segmenting: Segmenting | None,
) -> FusedDimension:
    corpus = dimension.corpus
    test = {clip for clip in corpus if parts.get(clip) == "test"}
    fit = saved or fit_without(dimension.method, corpus, test)
    golds = fit.fuse_all(corpus)
    require(
        any(np.isfinite(gold.values).any() for gold in golds.values()),
        f"{request.method_name} found no trace to fuse. Comparisons without a trace need fusion=triplet.",
    )
    camps = find_camps({name: clip for name, clip in corpus.items() if name not in test} or corpus)
    segments = None
    if segmenting:
        training = [clip for clip in corpus if parts.get(clip, "train") == "train"]
        require(training, "No clip is a training clip, so there is none to learn the classes from.")
        bounds = read_segments(segmenting.file) if segmenting.file else None
        segments = segmenting.run(corpus, fit, golds, training, bounds)
    return FusedDimension(
        dataset=dimension.dataset,
        folder=dimension.folder,
        fit=fit,
        golds=golds,
        camps=camps,
        segments=segments,
    )


def _notes(result: FusedDimension, parts: Mapping[str, str], *, fitted: bool) -> list[str]:
    notes = result.camps.notes()
    if fitted and (test := [clip for clip in result.golds if parts.get(clip) == "test"]):
        notes.append(f"The raters were fitted without the test clips: {some(test, 3)}.")
    if segments := result.segments:
        found = f"{plural(len(segments.table), 'segment')} in {len(segments.classes)} classes."
        notes.append(f"{found} {segments.stability_note}")
    return [*notes, *result.golds.notes]


def _print(notes: Sequence[str], dimension: RatedDimension, request: Request) -> None:
    shown = list(notes[:_SHOWN_NOTES])
    if len(notes) > _SHOWN_NOTES:
        shown.append(
            f"{len(notes) - len(shown)} more notes are in {request.out / dimension.folder / 'fuse.json'}."
        )
    for note in shown:
        print(f"{dimension.folder}: {note}" if len(request.dimensions) > 1 else note, file=sys.stderr)


def _gold_folder(dimension: RatedDimension, request: Request) -> Path:
    """Relative to `out`. If that is itself called gold, one dimension's files lie directly in it."""
    flat = len(request.dimensions) == 1 and request.out.resolve().name == "gold"
    return Path() if flat else dimension.folder / "gold"


def _write(
    result: FusedDimension,
    notes: Sequence[str],
    dimension: RatedDimension,
    request: Request,
    draft: Draft,
    args: argparse.Namespace,
) -> None:
    folder = draft.folder(dimension)
    writers.write_gold(result.golds, draft.root / _gold_folder(dimension, request))
    if not args.raters:
        save_fit(result.fit, folder / saved_raters.FILE_NAME, dimension.name)
    if args.xlsx:
        writers.write_workbook(result.golds, folder / "gold.xlsx")
    if args.muse:
        writers.write_muse(result.golds, folder / "muse")
    if result.segments:
        write_segments(result.segments.table, dimension.name, folder / "segments")
        writers.write_table(result.segments.classes, folder / "segments" / "classes.csv")
    if not args.no_plots:
        title = ", ".join(filter(None, [f"Gold standards: {result.dataset.name}", dimension.name]))
        blocks = gold_page(
            result.dataset, result.fit, result.golds, [f"Method: {request.method_name}.", *notes]
        )
        write_page(folder / PAGE, title, blocks, exports=False, home=request.out / dimension.folder)


def _write_release(
    fused: Sequence[FusedDimension],
    parts: Mapping[str, str],
    release: Release,
    segmenting: Segmenting | None,
    request: Request,
    draft: Draft,
) -> None:
    from raterfuse.release.datasheet import Provenance  # these two bring pandas and the statistics
    from raterfuse.release.writing import write_release

    about = Provenance(
        release=release,
        method=request.method_name,
        method_source=request.dimensions[0].method.source,
        method_settings=request.changed,
        cut_by=segmenting.in_words if segmenting else "",
        declared_split=any(each.dataset.split for each in fused),
    )
    write_release(fused, parts, about, draft.root / reading.RELEASE_FOLDER)
