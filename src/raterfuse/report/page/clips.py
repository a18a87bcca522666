"""The viewer's part of a page: its clips, and the scripts that draw them."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from raterfuse.report.viewer import ClipView, assets, encode
from raterfuse.storage.atomic import replacing, write_text

_PART_BYTES = 8_000_000  # so that a page opens as quickly with any number of clips


def embed(clips: Iterable[ClipView], page: Path, home: Path, most_hz: float) -> str:
    """The JSON that the page holds. Clips past the first part are written to a folder beside it."""
    folder = page.with_name(f"{page.stem}_clips")
    names: list[str] = []
    starts, first = [], "[]"
    for number, part in enumerate(_parts(clips, home, most_hz)):
        starts.append(len(names))
        names += [name for name, _ in part]
        listed = f"[{','.join(text for _, text in part)}]"
        if number:
            write_text(folder / f"{number}.js", f"receiveClips({number},{listed});\n")
        else:
            first = listed
    index = _json({"names": names, "starts": starts, "folder": quote(folder.name)})
    return f'{index.removesuffix("}")},"first":{first}}}'


def shared_library(folder: Path, home: Path) -> str:
    """Put plotly into `folder` unless it is there, and return its address for a page in `home`."""
    path = folder / f"plotly-{version('plotly')}.min.js"
    if not path.is_file():
        with replacing(path) as draft:
            draft.write_bytes(assets()["plotly.min.js"].read_bytes())
    return _address(path, home)


def _parts(clips: Iterable[ClipView], home: Path, most_hz: float) -> Iterator[list[tuple[str, str]]]:
    """Lists of each clip's name and JSON."""
    part: list[tuple[str, str]] = []
    size = 0
    for clip in clips:
        if isinstance(clip.recording, Path):
            clip = replace(clip, recording=_address(clip.recording, home))
        text = _json(encode(clip, most_hz=most_hz))
        if part and size + len(text) > _PART_BYTES:
            yield part
            part, size = [], 0
        part.append((clip.name, text))
        size += len(text)
    yield part


def _json(content: Any) -> str:
    """Without "<", which could end the script element that holds it."""
    return json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")


def _address(file: Path, home: Path) -> str:
    """Relative, so that a project's folder can be moved or shared as a whole."""
    file, home = file.parent.resolve() / file.name, home.resolve()
    if file.drive != home.drive:
        return file.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(file, home)).as_posix()))
