"""What `fuse` and `check` share: a path, overrides in the style of `run`, and a folder of results.

Neither loads Hydra, which would double their start-up.
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_type_hints

from raterfuse import fusion
from raterfuse.acoustics.features import Auto
from raterfuse.dataset import Dataset
from raterfuse.datasets import files
from raterfuse.errors import InputError, require, unknown
from raterfuse.formats.account import some
from raterfuse.formats.atomic import write_text
from raterfuse.formats.cache import FOLDER, digest
from raterfuse.fusion.method import Method
from raterfuse.ratings import Corpus, with_stimulus
from raterfuse.settings import configure, defaults

RECORD_VERSION = 1

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.I)
_WORDS = {"null": None, "true": True, "false": False}


@dataclass(frozen=True, kw_only=True)
class Job:
    command: str
    out: Path
    dataset: Dataset
    corpus: Corpus  # the data set's, with the stimulus if it is needed
    method: Method
    method_name: str
    settings: dict[str, dict[str, Any]]  # by group; those of data, fusion and features include the defaults
    inputs: list[Path]


def add_arguments(parser: argparse.ArgumentParser, out: str) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a file or folder of ratings")
    parser.add_argument("overrides", nargs="*", help="such as fusion=mean, fusion.w_d=4 or data.rate_hz=1")
    parser.add_argument("--out", type=Path, default=Path(out), metavar="DIR", help=f"where to write ({out})")


def parse(overrides: Sequence[str], groups: Sequence[str]) -> tuple[str | None, dict[str, dict[str, Any]]]:
    """The method that ``fusion=name`` chose, and the ``group.name=value`` settings of each group.

    >>> parse(["fusion=em", "fusion.w_d=4", "data.scale=1,5"], ["data", "fusion"])
    ('em', {'data': {'scale': ['1', '5']}, 'fusion': {'w_d': 4}})
    """
    method, settings = None, dict[str, dict[str, Any]]((group, {}) for group in groups)
    lists = {name for name, hint in get_type_hints(files.Files).items() if "tuple" in str(hint)}
    for override in overrides:
        name, equals, text = override.lstrip("+").partition("=")
        another = not equals and len(override) < 250 and Path(override).is_file()
        require(not another, f"{override!r} is a second file. Give the folder that holds them all.")
        require(
            equals, f"{override!r} is no setting. Write name=value, and put a path with spaces in quotes."
        )
        group, _, field = name.partition(".")
        if name == "fusion":
            method = text
        elif group in settings and field:
            # The data's settings are often names, and a rater called 007 must stay so.
            settings[group][field] = _value(
                text, typed=group != "data", many=group == "data" and field in lists
            )
        elif override != "data=files":
            likely = ["data"] if name in defaults(files.Files) else groups
            raise unknown("setting", name, ["fusion", *(f"{group}.{field or name}" for group in likely)])
    return method, settings


def prepare(
    args: argparse.Namespace,
    command: str,
    groups: Sequence[str] = (),
    *,
    stimulus: bool = False,
    also: Sequence[Path] = (),
) -> Job:
    """Check the settings, read the files and print the account. `also` are further inputs to protect."""
    name, given = parse(args.overrides, ("data", "fusion", "features", *groups))
    require("root" not in given["data"], "Give the path as the first argument, without data.root.")
    require("calibration" not in given["fusion"], "Name the calibration clip with data.calibration.")
    data = configure(files.Files, {"root": args.path, **given["data"]}, "data.")
    name = name or fusion.DEFAULT
    kind = fusion.find(name)
    method = fusion.build(kind, given["fusion"], "fusion.")
    features = configure(Auto, given["features"], "features.")
    out = args.out.expanduser()
    require(out.is_dir() or not out.exists(), f"{out} is a file; give --out a folder.")
    require(out.resolve() != data.root.resolve(), f"{out} is the folder of the ratings; give --out another.")

    stimulus = stimulus or method.needs_stimulus
    dataset = files.dataset(data, signals=stimulus)
    print(*dataset.account, sep="\n", file=sys.stderr)
    known = fusion.settings_of(kind)
    if dataset.calibration is not None and "calibration" in known:
        method = fusion.build(kind, {**given["fusion"], "calibration": dataset.calibration}, "fusion.")
    corpus = dataset.corpus
    if stimulus:
        corpus = with_stimulus(corpus, features.extract(dataset, FOLDER))
    resolved = {"data": vars(data), "fusion": known | given["fusion"], "features": vars(features)}
    return Job(
        command=command,
        out=out,
        dataset=dataset,
        corpus=corpus,
        method=method,
        method_name=name,
        settings=given | resolved,
        inputs=[*files.sources(**vars(data)), *also],
    )


@contextmanager
def publishing(job: Job, **details: Any) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, what it wrote there replaces the command's last results.

    ``<command>.json`` records the settings, with `details`, and lists the results. No other file is touched.
    """
    record_file = job.out / f"{job.command}.json"
    earlier = _listed(record_file)
    new_folders = [folder for folder in (job.out, *job.out.parents) if not folder.exists()]
    job.out.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".", suffix=".part", dir=job.out) as name:
            yield (draft := Path(name))
            written = sorted(
                file.relative_to(draft).as_posix() for file in draft.rglob("*") if file.is_file()
            )
            kept = _guard(job, written, earlier)
            # Listed first, so that a run that is killed halfway leaves nothing that the next cannot clear.
            _write_record(record_file, {"complete": False, "files": sorted({*earlier, *written})})
            for stale in earlier - kept:
                (job.out / stale).unlink(missing_ok=True)
            for folder in {(job.out / stale).parent for stale in earlier} - {job.out}:
                with suppress(OSError):  # it holds something else too
                    folder.rmdir()
            for folder in {(job.out / file).parent for file in written}:
                folder.mkdir(parents=True, exist_ok=True)
            for file in written:
                (draft / file).replace(job.out / file)
            _write_record(
                record_file, {"complete": True, **_about(job), **details, "files": sorted({*written, *kept})}
            )
    except BaseException:
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()
        raise


def _value(text: str, *, typed: bool, many: bool) -> Any:
    if many or (typed and text[:1] + text[-1:] == "[]"):
        if text == "null":
            return None
        items = re.findall(
            r"""\s*("[^"]*"|'[^']*'|[^,]+)""", text[1:-1] if text[:1] + text[-1:] == "[]" else text
        )
        return [_value(item.strip(), typed=typed, many=False) for item in items]
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    if text == "null" or (typed and text.lower() in _WORDS):
        return _WORDS[text.lower()]
    if typed and _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return text


def _listed(record_file: Path) -> set[str]:
    """The results of the last run in this folder."""
    if not record_file.exists():
        return set()
    try:
        record = json.loads(record_file.read_bytes())
        newer, names = record["version"] > RECORD_VERSION, set(record["files"])
        out = record_file.parent.resolve()
        inside = {
            folder
            for folder in {Path(n).parent for n in names}
            if (out / folder).resolve().is_relative_to(out)
        }
    except (ValueError, TypeError, KeyError):
        raise InputError(
            f"{record_file} is not raterfuse's record. Move it, or give --out another folder."
        ) from None
    require(not newer, f"{record_file} is from a newer raterfuse. Upgrade, or give --out another folder.")
    return {name for name in names if Path(name).parent in inside and Path(name).name not in ("", "..")}


def _guard(job: Job, written: Sequence[str], earlier: set[str]) -> set[str]:
    """Refuse to replace an input or someone else's file. Returns the earlier results that are inputs now."""
    inputs = {path.resolve() for path in job.inputs}
    out = job.out.resolve()
    kept = {name for name in earlier if out / name in inputs}
    clashes = [name for name in written if name in kept or (name not in earlier and (out / name).exists())]
    lowered = {name.casefold() for name in earlier - kept}
    if clashes := [name for name in clashes if name.casefold() not in lowered or out / name in inputs]:
        raise InputError(
            f"{job.out} already holds {some(clashes, 3)}, which is an input or was not written by "
            f"`raterfuse {job.command}`. Give --out another folder."
        )
    return kept


def _about(job: Job) -> dict[str, Any]:
    from importlib.metadata import version

    return {
        "raterfuse": version("raterfuse"),
        "method": job.method_name,
        "settings": job.settings,
        "ratings_hash": digest(dict(job.dataset.corpus)),
        "account": job.dataset.account,
    }


def _write_record(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"version": RECORD_VERSION, **content}, indent=1, default=str) + "\n")
