"""The studio's export, read as the study itself would be."""

from collections.abc import Sequence
from dataclasses import replace

from raterfuse.errors import require, unknown
from raterfuse.formats.account import Account
from raterfuse.formats.clip_tables import read_comparisons
from raterfuse.formats.containers.cells import folded, key
from raterfuse.formats.options import Options
from raterfuse.formats.reading import Dimension, note_names
from raterfuse.formats.tools import studio
from raterfuse.messages import some
from raterfuse.ratings import Corpus, Ratings, panel
from raterfuse.timegrid import resample


def dimensions(
    parts: Sequence[studio.ExportFolder], tool: str | None, options: Options, account: Account
) -> list[Dimension]:
    """Each dimension of `tool`, or of the first tool that gave traces; or the one that is chosen."""
    if tool is not None and tool not in (tools := {part.tool for part in parts}):
        raise unknown("tool", tool, tools)
    of_tool = sorted((part for part in parts if tool in (None, part.tool)), key=lambda part: part.position)
    chosen = [
        part for part in of_tool if not options.dimension or key(part.dimension) == key(options.dimension)
    ]
    if not chosen:
        raise unknown("rated dimension", str(options.dimension), {part.dimension for part in of_tool})
    first = sorted({part.tool for part in chosen if part.position == chosen[0].position})
    require(
        len(first) == 1,
        f"The export has the tools {some(first)}. Choose one, as with `data.tool={first[0]}`.",
    )
    chosen = [part for part in chosen if part.tool == first[0]]
    if others := [f"{part.tool} ({part.dimension})" for part in parts if part not in chosen]:
        account.note(f"data.tool and data.dimension can choose instead: {', '.join(others)}.")
    return [_dimension(part, options, account.copy()) for part in chosen]


def narrowed(corpus: Corpus, options: Options, account: Account) -> dict[str, Ratings]:
    """The clips and raters that data.raters and data.ignore leave."""
    raters = {folded(name): name for name in panel(corpus)}
    for name in options.raters:
        if folded(name) not in raters:
            raise unknown("rater", name, raters.values())
    account.met |= {
        ("ignore", name) for name in options.ignore if folded(name) in {*raters, *map(folded, corpus)}
    }
    ignored = set(map(folded, options.ignore))
    kept = (set(map(folded, options.raters)) or set(raters)) - ignored
    dropped = {name for name in panel(corpus) if folded(name) not in kept}
    found = {}
    for name, clip in corpus.items():
        if folded(name) not in ignored and (left := [rater for rater in clip.raters if rater not in dropped]):
            marked = (
                [
                    rater
                    for rater in clip.changes.raters
                    if folded(rater) not in ignored and rater not in dropped
                ]
                if clip.changes
                else []
            )
            changes = clip.changes.select(marked) if clip.changes and marked else None
            answers = clip.comparisons.without(dropped) if clip.comparisons else None
            found[name] = replace(clip.select(left), changes=changes, comparisons=answers)
    require(found, "data.raters and data.ignore leave no rating.")
    return found


def _dimension(part: studio.ExportFolder, options: Options, account: Account) -> Dimension:
    ratings, marks, answers, calibration = map(
        part.table, ("ratings", "changes", "comparisons", "calibration")
    )
    part = replace(part, scale=options.scale or part.scale)
    corpus = studio.traces(part, ratings) if ratings else {}
    rate_hz = options.rate_hz or next((clip.rate_hz for clip in corpus.values()), None)
    lengths = {name: clip.duration_s for name, clip in corpus.items()}
    changes = studio.sums(part, marks, rate_hz, lengths) if marks else {}
    compared = {}
    for clip, given in (read_comparisons(answers) if answers else {}).items():
        compared[part.spelt(clip)] = replace(given, raters=tuple(map(part.spelt, given.raters)))
    corpus = {name: _at(clip, options.rate_hz) for name, clip in corpus.items()} or dict(changes)
    if not corpus:
        account.note("These are comparisons without a trace, which only fusion=triplet can fuse.")
        for clip, given in compared.items():
            end_s = (
                max(given.reference_s.max(), given.nearer_s.max(), given.farther_s.max())
                + given.lengths_s.max()
            )
            corpus[clip] = studio.unrated(part, clip, given.raters, end_s, rate_hz)
    require(corpus, f"{part.folder} holds no ratings. Export the study again.")
    corpus = {
        name: replace(c, changes=changes.get(name), comparisons=compared.get(name))
        for name, c in corpus.items()
    }
    corpus = narrowed(corpus, options, account)
    other = replace(part, folder=part.other_changes).table("changes") if part.other_changes else None
    other_changes = studio.sums(part, other, rate_hz, lengths) if other else {}
    account.note(f"From the studio's tool {part.tool!r}.", *part.notes)
    note_names(corpus, {}, account)
    return Dimension(
        name=part.dimension,
        corpus=corpus,
        account=account,
        facts={"participant": {clip: who for clip, who in part.participants.items() if clip in corpus}},
        settings={"tool": part.tool, "dimension": part.dimension},
        other_changes={name: clip for name, clip in other_changes.items() if name in corpus},
        calibration=_at(studio.calibration(part, calibration), options.rate_hz) if calibration else None,
    )


def _at(clip: Ratings, rate_hz: float | None) -> Ratings:
    return resample(clip, rate_hz) if rate_hz and rate_hz != clip.rate_hz else clip
