"""Finding a study's media files, and checking that browsers can play them and keep their time."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from glob import glob
from pathlib import Path

import av
from av.container import InputContainer

from raterfuse.errors import InputError, require
from raterfuse.formats.audio import SUFFIXES
from raterfuse.messages import some

CONTENT_TYPES = {
    ".mp4": "video/mp4",
    ".m4v": "video/mp4",
    ".mov": "video/mp4",
    ".webm": "video/webm",
    ".wav": "audio/wav",
    ".flac": "audio/flac",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
}
LONGEST_S = 24 * 3600

_UNPLAYABLE = {*SUFFIXES, ".flv", ".mts", ".ogv"} - CONTENT_TYPES.keys()
_LATEST_START_S = 0.1  # an encoder's own delay is less
_CONTAINERS = "mov,matroska,wav,flac,mp3,ogg"  # no playlists, which could name other files or hosts
_PCM = {"pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le"}
_CODECS = {"h264", "vp8", "vp9", "av1", "aac", "mp3", "opus", "vorbis", "flac", *_PCM}
_CONVERT = (
    "Convert it with `ffmpeg -i FILE -pix_fmt yuv420p NEW.mp4`, or `ffmpeg -i FILE NEW.flac` for audio."
)


@dataclass(frozen=True)
class Media:
    path: Path
    duration_s: float
    has_video: bool
    has_audio: bool
    stamp: str


def stamp_of(path: Path) -> str:
    """A short text that changes whenever the file does."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"


def below(folder: Path, name: str) -> Path:
    """The file that `name`, as written in a study file in `folder`, refers to."""
    return folder / os.path.expanduser(name)  # noqa: PTH111 (never raises)


def find(folder: Path, pattern: str, but: Collection[Path] = ()) -> tuple[list[Path], list[str]]:
    """The media files that `pattern` names, apart from `but`, and a note on any that browsers do not play."""
    path = below(folder, pattern)
    if path.is_file():
        return [path], []
    # Only the part below the deepest existing folder is a pattern, so a folder's name may hold brackets.
    home = next(place for place in (path, *path.parents) if place.is_dir())
    rest = "*" if home == path else str(path.relative_to(home))
    matches = sorted(home / name for name in glob(rest, root_dir=home, recursive=True))  # noqa: PTH207
    playable = [file for file in matches if file.suffix.lower() in CONTENT_TYPES]
    stems, left_out = {file.stem for file in playable}, {file.resolve() for file in but}
    passed = [file.name for file in matches if file.suffix.lower() in _UNPLAYABLE and file.stem not in stems]
    notes = [f"Left out, as browsers do not play them: {some(passed)}. {_CONVERT}"] if passed else []
    files = [file for file in playable if file.resolve() not in left_out]
    reason = notes[0] if notes else f"Paths start from {folder.resolve()}."
    require(files, f"{pattern!r} names no media file ({' '.join(CONTENT_TYPES)}). {reason}")
    return files, notes


def probe(path: Path) -> Media:
    require(path.suffix.lower() in CONTENT_TYPES, f"Browsers do not play {path}. {_CONVERT}")
    stamp = stamp_of(path)
    try:
        with av.open(f"file:{path}", options={"format_whitelist": _CONTAINERS}) as container:
            pictures = [s for s in container.streams.video if not s.disposition & s.disposition.attached_pic]
            streams = [*pictures[:1], *container.streams.audio[:1]]
            require(streams, f"{path} holds neither audio nor video.")
            for stream in streams:
                codec = stream.codec_context.codec.canonical_name if stream.codec_context else "unknown"
                require(codec in _CODECS, f"Not every browser plays {path}, which holds {codec}. {_CONVERT}")
            duration_s = (container.duration or 0) / av.time_base
            require(duration_s, f"{path} states no length, so it cannot be seeked. {_CONVERT}")
            require(1 <= duration_s <= LONGEST_S, f"{path} lasts {duration_s:g} s; use 1 s to 24 hours.")
            start_s = (container.start_time or 0) / av.time_base
            require(
                start_s <= _LATEST_START_S,
                f"The clock of {path} starts at {start_s:g} s, so its ratings would be that late. {_CONVERT}",
            )
            require(
                not _variable_mp3(container),
                f"{path} has a variable bit rate, and browsers lose the time when they seek in such an MP3. "
                "Convert it with `ffmpeg -i FILE NEW.flac`.",
            )
            return Media(path, duration_s, bool(pictures), bool(container.streams.audio), stamp)
    except av.FFmpegError as error:
        raise InputError(f"{path} cannot be read as audio or video: {error.strerror}.") from None


def _variable_mp3(container: InputContainer) -> bool:
    if container.format.name != "mp3":
        return False
    # At a constant rate frames differ by one byte of padding. The last one may be cut short.
    sizes = [packet.size for packet in container.demux(audio=0) if packet.size][:-1]
    return max(sizes, default=0) - min(sizes, default=0) > 1
