"""A command's results into its folder, in place of the last ones."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from raterfuse.app.commands.reading import Job
from raterfuse.errors import InputError
from raterfuse.messages import some
from raterfuse.storage.cache import digest
from raterfuse.storage.results import listed_files, write_record


@contextmanager
def publishing(job: Job, **details: Any) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, what it wrote there replaces the command's last results.

    ``<command>.json`` records the settings, with `details`, and lists the results. No other file is touched.
    """
    record_file = job.out / f"{job.command}.json"
    earlier = listed_files(record_file)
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
            write_record(record_file, {"complete": False, "files": sorted({*earlier, *written})})
            for stale in earlier - kept:
                (job.out / stale).unlink(missing_ok=True)
            for folder in {(job.out / stale).parent for stale in earlier} - {job.out}:
                with suppress(OSError):  # it holds something else too
                    folder.rmdir()
            for folder in {(job.out / file).parent for file in written}:
                folder.mkdir(parents=True, exist_ok=True)
            for file in written:
                (draft / file).replace(job.out / file)
            write_record(
                record_file, {"complete": True, **_about(job), **details, "files": sorted({*written, *kept})}
            )
    except BaseException:
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()
        raise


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
