"""Speech-like sound without words, whose pitch, loudness and jitter follow a stress trace."""

from __future__ import annotations

import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from raterfuse.ratings import Array
from raterfuse.simulation.raters import LIKERT, wander

AUDIO_HZ = 16_000
# The first three formants of five vowels, and their bandwidths, in Hz.
_VOWELS = np.array(
    [[730, 1090, 2440], [530, 1840, 2480], [270, 2290, 3010], [570, 840, 2410], [300, 870, 2240]]
)
_BANDWIDTHS = np.array([90, 110, 170])
_CONTOUR_HZ = 100  # the rate at which pitch and loudness are planned
_ROOM_NOISE = 3e-4


@dataclass(frozen=True, kw_only=True)
class Voice:
    """What sets one speaker apart from another, at medium stress."""

    pitch_hz: float = 150.0
    tract: float = 1.0  # the factor on every formant
    level_db: float = -26.0
    syllable_s: float = 0.22

    @classmethod
    def random(cls, rng: np.random.Generator) -> Voice:
        height = rng.uniform(-1, 1)  # a higher voice comes with a shorter vocal tract
        return cls(
            pitch_hz=150 * 2 ** (0.3 * height),
            tract=1 + 0.08 * height + rng.normal(0, 0.02),
            level_db=-26 + rng.uniform(-2, 2),
            syllable_s=rng.uniform(0.19, 0.26),
        )


def speak(stress: Array, rate_hz: float, voice: Voice, rng: np.random.Generator) -> Array:
    """Audio at `AUDIO_HZ`, as long as `stress`, a trace on 1 to 5 that is sampled at `rate_hz`.

    One step of stress adds 2 semitones and 3 dB, and multiplies the jitter by 1.6.
    """
    duration_s = len(stress) / rate_hz
    plan = np.arange(int(duration_s * _CONTOUR_HZ) + 2) / _CONTOUR_HZ
    strain = np.interp(plan, (np.arange(len(stress)) + 0.5) / rate_hz, stress) - np.mean(LIKERT)
    semitones = 2 * strain + wander(len(plan), 0.25 * _CONTOUR_HZ, rng)
    pitch_hz = voice.pitch_hz * 2 ** (semitones / 12)
    level = 10 ** ((voice.level_db + 3 * strain + 1.5 * wander(len(plan), 0.2 * _CONTOUR_HZ, rng)) / 20)

    audio = _ROOM_NOISE * rng.standard_normal(round(duration_s * AUDIO_HZ))
    start = 0
    while start < len(audio):
        now = int(start / AUDIO_HZ * _CONTOUR_HZ)
        length = int(voice.syllable_s * rng.uniform(0.7, 1.4) * AUDIO_HZ)
        source = _glottis(length, pitch_hz[now], 0.008 * 1.6 ** strain[now], rng)
        sound = level[now] * _syllable(source, voice.tract * rng.choice(_VOWELS), rng)
        audio[start : start + length] += sound[: len(audio) - start]
        pause_s = rng.uniform(0.2, 0.6) if rng.random() < 0.1 else rng.uniform(0, 0.04)
        start += length + int(pause_s * AUDIO_HZ)
    return audio.clip(-1, 1)


def write_wav(path: Path, audio: Array) -> None:
    """Save what `speak` gave as 16-bit mono."""
    with path.open("wb") as file, wave.open(file, "wb") as sound:
        sound.setparams((1, 2, AUDIO_HZ, len(audio), "NONE", "not compressed"))
        sound.writeframes(np.rint(audio * 32767).astype("<i2").tobytes())


def _glottis(length: int, pitch_hz: float, jitter: float, rng: np.random.Generator) -> Array:
    """Pulses whose periods vary by the share `jitter`."""
    period = AUDIO_HZ / pitch_hz
    onsets = np.cumsum(period * (1 + jitter * rng.standard_normal(int(length / period) + 3))) - period
    phase = np.interp(np.arange(length), onsets, np.arange(len(onsets))) % 1
    # The air flow rises and falls within the first 60% of a period, and the lips radiate its slope.
    opening = np.minimum(phase / 0.6, 1)
    return np.diff(opening**2 * (1 - opening), prepend=0)


def _syllable(source: Array, formants_hz: Array, rng: np.random.Generator) -> Array:
    """A vowel of about unit power, at times with a hiss before it."""
    size = 1 << len(source).bit_length()
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(size))[:, None]
    poles = np.exp(np.pi * (-_BANDWIDTHS + 2j * formants_hz) / AUDIO_HZ)
    tract = 1 / ((1 - poles * delay) * (1 - poles.conj() * delay)).prod(axis=1)
    vowel = np.fft.irfft(np.fft.rfft(source, size) * tract, size)[: len(source)]
    position = np.linspace(0, 1, len(source))
    sound = vowel / vowel.std() * np.sqrt(np.sin(np.pi * position).clip(0))
    if rng.random() < 0.4:
        hiss = np.diff(rng.standard_normal(len(source) + 1))
        sound += 0.15 * hiss * np.exp(-0.5 * ((position - 0.08) / 0.04) ** 2)
    return sound
