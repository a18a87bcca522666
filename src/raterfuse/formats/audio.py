"""Sound from any file that FFmpeg's libraries decode, a video's track included."""

from collections.abc import Iterator
from contextlib import contextmanager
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


def decode(path: Path, rate_hz: int = 16000) -> NDArray[np.float32]:
    """The mean of the channels at `rate_hz`, with full scale at 1. Sample 0 is the start of the media."""
    import av

    with _opened(path) as (container, stream):
        late_s = float((stream.start_time or 0) * stream.time_base) - (container.start_time or 0) / 1e6
        pieces = [np.zeros(round(min(max(late_s, 0), MAX_HOURS * 3600) * rate_hz), np.float32)]
        filled = len(pieces[0])
        # Frames of a few seconds, since each costs a call from Python.
        resampler = av.AudioResampler(format="fltp", rate=rate_hz, frame_size=4 * rate_hz)
        for frame in _frames(container, stream, path):
            for part in resampler.resample(frame):
                pieces.append(part.to_ndarray().mean(axis=0))
                filled += part.samples
                require(filled <= MAX_HOURS * 3600 * rate_hz, f"{path} is over {MAX_HOURS} h long; cut it.")
        stated_s = float((stream.duration or 0) * stream.time_base)
        # Without an encoder's header, which also sets a start time, the length is guessed from the bit rate.
        guessed = container.format.name in ("mp3", "aac") and not stream.start_time
    samples = np.concatenate(pieces)
    require(len(pieces) > 1, f"{path} holds no sound. {_REMEDY}")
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


def _frames(container: Any, stream: Any, path: Path) -> Iterator[Any]:
    """Each frame, and then None, which flushes a resampler."""
    import av

    reached_s = 0.0
    try:
        for frame in container.decode(stream):
            reached_s += frame.samples / frame.sample_rate
            frame.pts = None
            yield frame
    except av.FFmpegError as error:
        raise InputError(f"{path} is damaged at {reached_s:.1f} s ({error.strerror}). {_REMEDY}") from None
    yield None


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
            yield container, container.streams.audio[0]
    except InputError:
        raise
    except (av.FFmpegError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path} is damaged or is not audio ({reason}). {_REMEDY}") from None
