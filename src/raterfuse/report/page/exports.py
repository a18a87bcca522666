"""The tables and figures that are written beside a page, under names that keep their meaning.

A paper inputs these files by name. So a record beside the page binds each name to what it showed: the data,
the conditions and the table. The name stays with that meaning, and is never given to another.
"""

import base64
import hashlib
import json
import re
from contextlib import ExitStack
from pathlib import Path

from raterfuse.storage.atomic import replacing
from raterfuse.storage.results import listed_files, write_record

_MEDIA = {"svg": "image/svg+xml", "pdf": "application/pdf", "csv": "text/csv", "tex": "application/x-tex"}
_LONGEST_NAME = 120


class Exports:
    """Files are written as drafts, which `drafts` moves into place once all of them are whole."""

    def __init__(self, page: Path, drafts: ExitStack) -> None:
        self._record, self._drafts = page.with_suffix(".json"), drafts
        self._earlier = listed_files(self._record)
        stored = json.loads(self._record.read_bytes()).get("names", {}) if self._record.exists() else {}
        self._names: dict[str, str] = {meaning: slug(str(name)) for meaning, name in stored.items()}
        self._files: set[str] = set()

    def name(self, wanted: str, meaning: str) -> str:
        """The name that this meaning had before; else `wanted`, with a tag if another meaning has that."""
        key = tag(meaning, 16)
        if key not in self._names:
            taken = wanted in self._names.values()
            self._names[key] = slug(f"{wanted}-{key[:6]}") if taken else wanted
        return self._names[key]

    def draft(self, file: str) -> Path:
        """Where to write `file`, which is relative to the page."""
        self._files.add(file)
        return self._drafts.enter_context(replacing(self._record.parent / file))

    def write_record(self) -> None:
        draft = self._drafts.enter_context(replacing(self._record))
        write_record(draft, {"files": sorted(self._files), "names": self._names})

    def remove_stale(self) -> None:
        """What an earlier page exported must not pass for a result of this one."""
        for file in self._earlier - self._files:
            (self._record.parent / file).unlink(missing_ok=True)


def slug(text: str) -> str:
    """
    >>> slug("Talks (split=kfold) Table 5")
    'talks-split-kfold-table-5'
    """
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[-_LONGEST_NAME:].strip("-") or "part"


def tag(text: str, length: int = 6) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{_MEDIA[kind]};base64,{base64.b64encode(content).decode()}"
