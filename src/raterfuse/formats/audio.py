"""Sound from any file that FFmpeg's libraries decode, a video's track included."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raterfuse.errors import InputError, require

SUFFIXES = (
    *(".wav", ".flac", ".aif", ".aiff", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".wma"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".mpg", ".mpeg"),
)
MAX_HOURS = 6

# Real containers only: a playlist would have FFmpeg open whatever it lists.
_OPTIONS = {"format_whitelist": "wav,w64,flac,aiff,ogg,mp3,mov,aac,asf,matroska,avi,mpeg,mpegts"}
_REMEDY = "Copy or export it again."
_JITTER_S = 0.1  # time stamps that stray less than this from the count of samples are not followed
_RESTART_S = 1.0  # time stamps that go back further have started again, as in files that were joined


def decode(path: Path, rate_hz: int = 16000) -> NDArray[np.float32]:
    """The mean of the default track's channels at `rate_hz`, with full scale at 1.

    Sample 0 is the start of the media, and sound lies where a player would play it: a gap in the time
    stamps becomes silence.
    """
    with _opened(path) as (container, stream):
        pieces, filled = [], 0
        for start_s, frames in _stretches(container, stream, path):
            position = round(start_s * rate_hz)
            for piece in _resampled(frames, rate_hz):
                end = position + len(piece)
                require(end <= MAX_HOURS * 3600 * rate_hz, f"{path} is over {MAX_HOURS} h long; cut it.")
                silence, overlap = max(position - filled, 0), max(filled - position, 0)
                pieces += [np.zeros(silence, np.float32), piece[overlap:]]
                position, filled = end, max(filled, end)
        stated_s = float((stream.duration or 0) * stream.time_base)
        # Without an encoder's header, which also sets a start time, the length is guessed from the bit rate.
        guessed = container.format.name in ("mp3", "aac") and not stream.start_time
    require(filled, f"{path} holds no sound. {_REMEDY}")
    samples = np.concatenate(pieces)
    if not guessed and filled / rate_hz < 0.98 * stated_s - 0.25:
        raise InputError(f"{path} is cut off at {filled / rate_hz:.1f} s of {stated_s:.1f} s. {_REMEDY}")
    if not (finite := np.isfinite(samples)).all():
        raise InputError(
            f"{path} has a sample that is no number at {finite.argmin() / rate_hz:.2f} s. {_REMEDY}"
        )
    return samples


def duration_s(path: Path) -> float:
    """The length that the file states, or else its decoded length."""
    with _opened(path) as (container, stream):
        stated_s = float((stream.duration or 0) * stream.time_base) or (container.duration or 0) / 1e6
    return stated_s or len(decode(path, 1000)) / 1000


def _stretches(container: Any, stream: Any, path: Path) -> Iterator[tuple[float, Iterator[Any]]]:
    """Runs of frames without a gap or a change of format, each with the time at which it starts."""
    for start_s, placed in groupby(_placed_frames(container, stream, path), key=itemgetter(0)):
        yield start_s, map(itemgetter(1), placed)


def _placed_frames(container: Any, stream: Any, path: Path) -> Iterator[tuple[float, Any]]:
    """Each frame, with the start of its stretch."""
    import av

    late_s = float((stream.start_time or 0) * stream.time_base) - (container.start_time or 0) / 1e6
    start_s = reached_s = max(late_s, 0)
    origin_s, last_format = None, None  # origin_s: the time stamp of the start of the media
    try:
        for frame in _frames(container, stream):
            if frame.time is not None:
                if origin_s is None or frame.time - origin_s < reached_s - _RESTART_S:
                    origin_s = frame.time - reached_s
                if abs(frame.time - origin_s - reached_s) > _JITTER_S:
                    start_s = reached_s = frame.time - origin_s
            if (this_format := (frame.sample_rate, frame.layout.name, frame.format.name)) != last_format:
                start_s, last_format = reached_s, this_format
            reached_s += frame.samples / frame.sample_rate
            frame.pts = None  # the resampler counts samples
            yield start_s, frame
    except av.FFmpegError as error:
        raise InputError(f"{path} is damaged at {reached_s:.1f} s ({error.strerror}). {_REMEDY}") from None


def _frames(container: Any, stream: Any) -> Iterator[Any]:
    import av

    for packet in container.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            # Where MP3 files were joined, their tags lie among the sound.
            if container.format.name != "mp3" or not bytes(packet).startswith((b"ID3", b"TAG")):
                raise


def _resampled(frames: Iterator[Any], rate_hz: int) -> Iterator[NDArray[np.float32]]:
    import av

    # Frames of a few seconds, since each costs a call from Python.
    resampler = av.AudioResampler(format="fltp", rate=rate_hz, frame_size=4 * rate_hz)
    for frame in chain(frames, [None]):  # None flushes it
        for part in resampler.resample(frame):
            yield part.to_ndarray().mean(axis=0)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    import av

    require(path.is_file(), f"{path} does not exist; check the name of the audio file.")
    with path.open("rb") as file:
        start = file.read(8)
    # FFmpeg reads a cut-off WAV file as a shorter one. Recorders that stream state the largest size.
    stated, size = int.from_bytes(start[4:], "little"), path.stat().st_size
    if start[:4] == b"RIFF" and size + 1024 < stated < 0x7FFF0000:
        raise InputError(f"{path} is cut off after {size} of its {stated + 8} bytes. {_REMEDY}")
    try:
        with av.open(str(path.absolute()), options=_OPTIONS) as container:
            require(container.streams.audio, f"{path} has no sound track; give a file that has one.")
            defaults = [s for s in container.streams.audio if s.disposition & av.stream.Disposition.default]
            yield container, (defaults or container.streams.audio)[0]
    except InputError:
        raise
    except (av.FFmpegError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path} is damaged or is not audio ({reason}). {_REMEDY}") from None
