"""Finding a study's media files, and making sure that browsers can play them and keep their time."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from glob import glob
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream
from tqdm import tqdm

from raterfuse.errors import InputError, require
from raterfuse.formats.audio import SUFFIXES
from raterfuse.messages import some
from raterfuse.storage.atomic import replacing
from raterfuse.storage.cache import digest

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
# For each container, its media type and the codecs that browsers play from it, by the names that they know.
_PLAYED = {
    "mov": (
        "video/mp4",
        {
            "h264": "avc1.42E01E",
            "vp9": "vp09.00.10.08",
            "av1": "av01.0.04M.08",
            "aac": "mp4a.40.2",
            "mp3": "",
            "opus": "",
            "flac": "",
        },
    ),
    "matroska": (
        "video/webm",
        {"vp8": "vp8", "vp9": "vp9", "av1": "av01.0.04M.08", "opus": "opus", "vorbis": "vorbis"},
    ),
    "ogg": ("audio/ogg", {"opus": "opus", "vorbis": "vorbis", "flac": "flac"}),
    "wav": ("audio/wav", dict.fromkeys(("pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le"), "")),
    "flac": ("audio/flac", {"flac": ""}),
    "mp3": ("audio/mpeg", {"mp3": ""}),
}
_CODECS = {"pcm_s16be", "pcm_s24be", *(codec for _, codecs in _PLAYED.values() for codec in codecs)}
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
    encoding: str = ""  # the container, then the codecs, such as "mov h264 aac"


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
        with _open(path) as container:
            streams = _streams(container)
            require(streams, f"{path} holds neither audio nor video.")
            codecs = [_codec(stream) for stream in streams]
            for codec in codecs:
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
            kinds = {stream.type for stream in streams}
            encoding = " ".join([_container_name(path, container), *codecs])
            return Media(path, duration_s, "video" in kinds, "audio" in kinds, stamp, encoding)
    except av.FFmpegError as error:
        raise InputError(f"{path} cannot be read as audio or video: {error.strerror}.") from None


def for_browsers(media: Media, cache: Path) -> Media:
    """`media` itself, or a copy in `cache` if browsers do not play its codecs from its container.

    A camera's MOV with PCM sound becomes an MP4 with the same pictures and AAC sound. RF64 becomes FLAC.
    """
    container, *codecs = media.encoding.split()
    if container in _PLAYED and _PLAYED[container][1].keys() >= set(codecs):
        return media
    copy = cache / f"copy-{digest(media.stamp)[:16]}{'.mp4' if media.has_video else '.flac'}"
    if not copy.exists():
        try:
            with replacing(copy) as draft:
                _repack(media, draft)
        except (av.FFmpegError, ValueError):
            raise InputError(f"Not every browser plays {media.path}. {_CONVERT}") from None
    return probe(copy)


def content_types(served: Iterable[Media]) -> list[str]:
    """What a browser must be able to play, in the words of its `canPlayType`."""
    needed = set()
    for container, *codecs in (media.encoding.split() for media in served):
        media_type, names = _PLAYED[container]
        listed = ", ".join(names[codec] for codec in codecs if names[codec])
        needed.add(f'{media_type}; codecs="{listed}"' if listed else media_type)
    return sorted(needed)


def _open(path: Path) -> InputContainer:
    return av.open(f"file:{path}", options={"format_whitelist": _CONTAINERS})


def _streams(container: InputContainer) -> list[Stream]:
    """The picture and the sound that a browser would play. Cover art is no picture."""
    pictures = [s for s in container.streams.video if not s.disposition & s.disposition.attached_pic]
    return [*pictures[:1], *container.streams.audio[:1]]


def _codec(stream: Stream) -> str:
    return stream.codec_context.codec.canonical_name if stream.codec_context else "unknown"


def _container_name(path: Path, container: InputContainer) -> str:
    """FFmpeg counts RF64 as WAV, and browsers do not."""
    name = container.format.name.split(",")[0]
    with path.open("rb") as file:
        return "rf64" if name == "wav" and file.read(4) != b"RIFF" else name


def _repack(media: Media, target: Path) -> None:
    """Copy the pictures as they are, and encode the sound anew."""
    options = {"movflags": "faststart"} if media.has_video else {}
    bar = tqdm(desc=f"Repacking {media.path.name}", unit="packet", leave=False, delay=1, disable=None)
    with bar, _open(media.path) as source, av.open(f"file:{target}", "w", options=options) as copy:
        streams = _streams(source)
        if media.has_video:
            picture = copy.add_stream_from_template(streams[0])
        if media.has_audio:
            heard = source.streams.audio[0]
            layout = "mono" if heard.codec_context.channels == 1 else "stereo"
            sound = copy.add_stream(
                "aac" if media.has_video else "flac", heard.codec_context.rate, layout=layout
            )
            assert isinstance(sound, av.AudioStream)
        for packet in source.demux(*streams):
            if media.has_audio and packet.stream is heard:
                for frame in heard.decode(packet):
                    copy.mux(sound.encode(frame))
            elif packet.size:
                packet.stream = picture
                copy.mux(packet)
            bar.update()
        if media.has_audio:
            copy.mux(sound.encode())


def _variable_mp3(container: InputContainer) -> bool:
    if container.format.name != "mp3":
        return False
    # At a constant rate frames differ by one byte of padding. The last one may be cut short.
    sizes = [packet.size for packet in container.demux(audio=0) if packet.size][:-1]
    return max(sizes, default=0) - min(sizes, default=0) > 1
