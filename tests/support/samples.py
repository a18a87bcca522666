"""One small set of ratings, and ways to write it."""

import wave

import numpy as np
import pandas as pd

import raterfuse as rf

RATERS = ("ana", "ben", "Zoë")
RATE_HZ = 2


def ratings(seed=0):
    """Two clips of different lengths, in whole levels that raters hold for a while."""
    rng = np.random.default_rng(seed)
    return {
        clip: np.repeat(rng.integers(1, 6, (3, samples // 2)), 2, axis=1).astype(float)
        for clip, samples in (("intro", 24), ("outro", 36))
    }


def wide(values, time="time", unit=1):
    return pd.DataFrame(
        {time: np.arange(values.shape[1]) / RATE_HZ * unit, **dict(zip(RATERS, values, strict=True))}
    )


def long(clips):
    parts = [wide(values).melt("time", var_name="rater").assign(clip=clip) for clip, values in clips.items()]
    return pd.concat(parts, ignore_index=True)[["clip", "rater", "time", "value"]]


def put(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = text.to_csv(index=False) if isinstance(text, pd.DataFrame) else text
    path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return path


def assert_reads(folder, files, clips, **settings):
    """Write `files`, and check that they give the ratings `clips` of the usual raters, from time 0."""
    for name, content in files.items():
        put(folder / name, content)
    corpus = rf.read(folder, **settings)
    assert list(corpus) == list(clips)
    for name, clip in corpus.items():
        assert (sorted(clip.raters), clip.rate_hz, clip.start_s) == (sorted(RATERS), RATE_HZ, 0)
        np.testing.assert_array_equal(clip.select(RATERS).values, clips[name])


def tone(path, seconds, rate_hz=8000, gains=(0.5,)):
    """A WAV file of 220 Hz, with a channel for each gain."""
    sound = np.sin(2 * np.pi * 220 * np.arange(int(seconds * rate_hz)) / rate_hz)
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((len(gains), 2, rate_hz, 0, "NONE", ""))
        file.writeframes((np.outer(sound, gains) * 32767).astype("<i2").tobytes())
    return path


def one(tmp_path, text, **settings):
    (clip,) = rf.read(put(tmp_path / "a.csv", text.replace(" / ", "\n")), **settings).values()
    return clip


VALUES = ratings()["intro"] - 2.25
VALUES[1, 5] = np.nan
CLEAN = {"wide": wide(VALUES).to_csv(index=False), "long": long({"clip": VALUES}).to_csv(index=False)}


def panel(seed, raters, samples):
    """Raters who follow one course, on the levels 1 to 9."""
    rng = np.random.default_rng(seed)
    course = np.convolve(rng.normal(size=samples + 9), np.hanning(10), "valid")
    return (5 + 1.5 * course / course.std() + rng.normal(0, 0.6, (raters, samples))).round().clip(1, 9)
