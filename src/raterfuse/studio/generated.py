"""Generated clips: a cartoon face, a wordless voice, and the bar and the tone of the calibration."""

from collections.abc import Callable, Iterable
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from raterfuse.ratings import Array, Signal
from raterfuse.simulation.raters import wander
from raterfuse.simulation.voice import AUDIO_HZ, Voice, speak, write_wav
from raterfuse.storage.atomic import replacing

FRAME_HZ = 25
Picture = NDArray[np.uint8]  # (height, width): indices into the palette

_CALIBRATION_S = 40
_HEIGHT, _WIDTH = 270, 480
_COLOURS = np.array([(26, 34, 48), (250, 204, 96), (60, 42, 30), (255, 255, 255)])  # backdrop, skin, ink, eye
_SHADES = 85  # from one colour to the next
_PALETTE = np.column_stack(
    [np.interp(np.arange(256) / _SHADES, range(4), channel) for channel in (np.full(4, 255), *_COLOURS.T)]
).astype(np.uint8)


def _drift(duration_s: float, pace_s: float, rng: np.random.Generator) -> Array:
    """A smooth, unforeseeable trace at `FRAME_HZ` that starts at 0 and stays within -1 and 1."""
    trace = wander(round(duration_s * FRAME_HZ), pace_s * FRAME_HZ, rng)
    ease_in = np.minimum(np.arange(len(trace)) / (2 * FRAME_HZ), 1) ** 2
    return np.tanh(0.8 * (trace - trace.mean()) / trace.std()) * ease_in


def calibration_trace() -> Signal:
    """On 0 to 1. It turns every few seconds: often enough to time a rater, and slowly enough to follow."""
    trace = _drift(_CALIBRATION_S, 0.9, np.random.default_rng(0))
    return Signal(np.round((trace + 1) / 2, 4), rate_hz=FRAME_HZ)


def once(path: Path, write: Callable[[Path], None]) -> Path:
    if not path.exists():
        with replacing(path) as draft:
            write(draft)
    return path


def write_video(path: Path, pictures: Iterable[Picture], rate_hz: int = FRAME_HZ) -> None:
    """An MP4 in H.264's baseline profile, which old phones play too."""
    with av.open(f"file:{path}", "w", format="mp4", options={"movflags": "faststart"}) as container:
        options = {"preset": "superfast", "profile": "baseline", "crf": "20", "g": str(rate_hz)}
        stream = container.add_stream("libx264", rate=rate_hz, options=options)
        assert isinstance(stream, av.VideoStream)
        for number, picture in enumerate(pictures):
            if not number:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray((picture, _PALETTE), format="pal8")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def write_face(path: Path, duration_s: float, seed: int) -> None:
    """The eyes open and the head bobs with arousal; the mouth turns with valence."""
    rng = np.random.default_rng(seed)
    arousal, valence = _drift(duration_s, 1.6, rng), _drift(duration_s, 1.8, rng)
    bob = 0.04 * (1 + arousal) * np.sin(np.cumsum(4 + 3 * arousal) / FRAME_HZ)
    write_video(path, map(_face, arousal.tolist(), valence.tolist(), bob.tolist()))


def write_voice(path: Path, duration_s: float, seed: int) -> None:
    """Pitch and loudness rise with stress."""
    rng = np.random.default_rng(seed)
    write_wav(path, speak(3 + 2 * _drift(duration_s, 2.0, rng), FRAME_HZ, Voice(level_db=-22), rng))


def write_bar(path: Path, truth: Signal) -> None:
    write_video(path, map(_bar, truth.values[0]), round(truth.rate_hz))


def write_tone(path: Path, truth: Signal) -> None:
    """The pitch spans two octaves."""
    times = np.arange(round(truth.duration_s * AUDIO_HZ)) / AUDIO_HZ
    pitch_hz = 200 * 4 ** np.interp(times, truth.times + 0.5 / truth.rate_hz, truth.values[0])
    fade = np.minimum(np.minimum(times, times[::-1]) / 0.05, 1)
    write_wav(path, 0.1 * fade * np.sin(2 * np.pi * np.cumsum(pitch_hz) / AUDIO_HZ))


def _bar(level: float) -> Picture:
    picture, top, bottom = np.zeros((_HEIGHT, _WIDTH), np.uint8), 20, _HEIGHT - 20
    bar = picture[:, _WIDTH // 2 - 40 : _WIDTH // 2 + 40]
    bar[top:bottom] = _SHADES // 6
    bar[round(bottom - level * (bottom - top)) : bottom] = _SHADES
    return picture


def _face(arousal: float, valence: float, bob: float) -> Picture:
    """The right half is drawn, and mirrored. Each shape is its distance to its own edge, negative inside."""
    pixel = 1 / 112
    x = np.arange(0.5, _HEIGHT // 2, dtype=np.float32) * pixel
    y = np.arange(-_HEIGHT // 2, _HEIGHT // 2, dtype=np.float32)[:, None] * pixel - bob

    def oval(centre_x: float, centre_y: float, wide: float, high: float) -> NDArray[np.floating]:
        return (np.sqrt(((x - centre_x) / wide) ** 2 + ((y - centre_y) / high) ** 2) - 1) * min(wide, high)

    lids = 0.14 + 0.1 * arousal
    eye = oval(0.37, -0.22, 0.2, lids)
    brow = np.maximum(
        np.abs(y + 0.36 + lids + 0.3 * min(valence, 0) * (x - 0.37)) - 0.028, np.abs(x - 0.37) - 0.18
    )
    mouth = np.maximum(np.abs(y - 0.45 - valence * (0.12 - 1.3 * x**2)) - 0.04, x - 0.44)
    ink = np.minimum(np.minimum(eye, brow), mouth)
    white = np.maximum(eye + 0.02, -oval(0.37, -0.22, 0.085, 0.085))
    # Head, ink and white are nested, so the number of them that cover a pixel picks its colour.
    half = sum((0.5 - shape / pixel).clip(0, 1) for shape in (oval(0, 0, 1, 1), ink, white))
    picture = np.zeros((_HEIGHT, _WIDTH), np.uint8)
    picture[:, _WIDTH // 2 : _WIDTH // 2 + len(x)] = _SHADES * half
    return picture | picture[:, ::-1]
