import wave
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly

from raterfuse.acoustics import features as choices
from raterfuse.acoustics.features import Auto, EGeMAPS, Shuffled, Time
from raterfuse.dataset import Dataset
from raterfuse.errors import InputError
from raterfuse.metrics import pearson
from raterfuse.ratings import Ratings, Signal
from raterfuse.simulation.voice import AUDIO_HZ, Voice, speak, write_wav

PITCH, LOUDNESS, JITTER = (
    "F0semitoneFrom27.5Hz_sma3nz_amean",
    "loudness_sma3_amean",
    "jitterLocal_sma3nz_amean",
)


def tones(*pitches_hz):
    """A second of each pitch. 0 Hz is digital silence."""
    time = np.arange(AUDIO_HZ) / AUDIO_HZ
    return np.concatenate(
        [sum(np.sin(2 * np.pi * k * f * time) / k for k in (1, 2, 3)) / 4 for f in pitches_hz]
    )


def recorded(folder, sound, samples, **clock):
    write_wav(folder / "a.wav", sound)
    clip = Ratings(np.ones((1, samples)), **{"rate_hz": 1.0} | clock)
    return Dataset(name="set", corpus={"a": clip}, audio={"a": folder / "a.wav"})


def channel(features, name):
    return features["a"].values[features["a"].names.index(name)]


def test_features_meet_the_ratings_by_time(tmp_path):
    data = recorded(tmp_path, tones(110, 220, 440), 3, start_s=1.0)
    features = EGeMAPS().extract(data, tmp_path)
    assert features["a"].values.shape == (88, 3) and features["a"].start_s == 1
    # 220 Hz is 36 semitones above 27.5 Hz, and the ratings outlast the audio by a second.
    np.testing.assert_allclose(channel(features, PITCH), [36, 48, np.nan], atol=1)


def test_the_demo_voice_carries_stress_in_pitch_loudness_and_jitter(tmp_path):
    stress = np.repeat([1.0, 5.0, 1.0, 5.0], 5)
    data = recorded(tmp_path, speak(stress, 1.0, Voice(), np.random.default_rng(0)), 4, rate_hz=0.2)
    features = EGeMAPS().extract(data, tmp_path)
    for name in (PITCH, LOUDNESS, JITTER):
        assert pearson(channel(features, name), stress[::5]) > 0.8, name


def test_a_voice_on_the_right_channel_at_48_khz_is_heard(tmp_path):
    data = recorded(tmp_path, tones(220), 1)
    right = resample_poly(tones(220), 3, 1) * 32767
    with wave.open(str(data.audio["a"]), "wb") as file:
        file.setparams((2, 2, 48000, 0, "NONE", ""))
        file.writeframes(np.column_stack([right * 0, right]).astype("<i2").tobytes())
    assert channel(EGeMAPS().extract(data, tmp_path), PITCH) == pytest.approx([36], abs=0.2)


def test_a_silent_stretch_is_a_gap_and_a_silent_file_an_error(tmp_path):
    features = EGeMAPS().extract(recorded(tmp_path, tones(220, 0, 0, 0), 4), tmp_path)
    assert np.isnan(channel(features, LOUDNESS)).tolist() == [False, False, True, True]
    with pytest.raises(InputError, match=r"a\.wav is silent"):
        EGeMAPS().extract(recorded(tmp_path, tones(0), 1), tmp_path)


def test_the_cache_follows_content_and_settings_but_not_names_clocks_or_threads(tmp_path, monkeypatch):
    starts, start = [], choices.open_smile
    monkeypatch.setattr(choices, "open_smile", lambda *settings: starts.append(1) or start(*settings))
    first = EGeMAPS().extract(recorded(tmp_path, tones(220), 1), tmp_path)
    (tmp_path / "moved").mkdir()
    again = EGeMAPS(threads=1).extract(recorded(tmp_path / "moved", tones(220), 2, rate_hz=2.0), tmp_path)
    assert len(starts) == 1 and again["a"].names == first["a"].names
    np.testing.assert_allclose(again["a"].values.mean(axis=1), first["a"].values[:, 0])

    rerecorded = recorded(tmp_path, tones(440), 1)
    assert channel(EGeMAPS().extract(rerecorded, tmp_path), PITCH) == pytest.approx([48], abs=0.2)
    EGeMAPS(window_s=0.3).extract(rerecorded, tmp_path)
    assert len(starts) == 3


def test_auto_prefers_the_datas_own_features_then_audio_then_says_what_is_missing(tmp_path):
    data, own = recorded(tmp_path, tones(220), 1), {"a": Signal([[1.0]], rate_hz=1.0)}
    assert Auto().extract(replace(data, features=own), tmp_path) == own
    assert len(Auto().extract(data, tmp_path)["a"].names) == 88
    with pytest.raises(InputError, match="set has no audio"):
        Auto().extract(replace(data, audio={}), tmp_path)


def test_features_that_match_no_clip_are_never_replaced_by_egemaps(tmp_path):
    data = replace(recorded(tmp_path, tones(220), 1), features={"other": Signal([[1.0]], rate_hz=1.0)})
    for unusable in (data, replace(data, features={}, settings={"features": "embeddings"})):
        with pytest.raises(InputError, match="features belong to none of the clips 'a'"):
            Auto().extract(unusable, tmp_path)


def test_a_recipe_names_the_features_that_were_used(tmp_path):
    data = recorded(tmp_path, tones(220), 1)
    own = replace(data, features={"a": Signal([[1.0]], rate_hz=1.0)})
    names = [kind().recipe(d)["name"] for kind in (Auto, EGeMAPS, Shuffled) for d in (data, own)]
    assert names == ["eGeMAPS", "own tables", "eGeMAPS", "eGeMAPS", "shuffled eGeMAPS", "shuffled own tables"]


def test_shuffling_removes_order_and_level_and_keeps_gaps(tmp_path):
    ramp = np.append(np.arange(200.0), np.nan)
    clips = {name: Ratings(np.ones((1, 201)), rate_hz=1.0) for name in "ab"}
    data = Dataset(name="set", corpus=clips, features={name: Signal(ramp, rate_hz=1.0) for name in "ab"})
    shuffled = Shuffled().extract(data, tmp_path)
    a, b = (shuffled[name].values[0] for name in "ab")
    np.testing.assert_allclose(np.sort(a), (ramp - np.nanmean(ramp)) / np.nanstd(ramp))
    assert np.isnan(a[-1]) and abs(pearson(a, ramp)) < 0.25 and abs(pearson(a, b)) < 0.25
    alone = Shuffled().extract(replace(data, corpus={"b": clips["b"]}), tmp_path)
    np.testing.assert_array_equal(alone["b"].values[0], b)


def test_time_needs_no_audio(tmp_path):
    data = Dataset(name="set", corpus={"a": Ratings([[1, 2, 3]], rate_hz=2.0, start_s=1.0)})
    assert Time().extract(data, tmp_path)["a"].values.tolist() == [[1, 1.5, 2]]


@pytest.mark.parametrize("setting", [{"window_s": 0.01}, {"hop_s": 0.0}, {"threads": 0}])
def test_an_impossible_setting_is_named(setting):
    with pytest.raises(InputError, match=f"features.{next(iter(setting))}"):
        EGeMAPS(**setting)
