import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import opensmile
import pytest

from raterfuse.acoustics.extraction import AUDIO_HZ
from raterfuse.acoustics.smile import open_smile, windows
from raterfuse.formats.audio import decode
from raterfuse.simulation.voice import Voice, speak

SPEECH = speak(np.linspace(1, 5, 5), 1.0, Voice(), np.random.default_rng(0)).astype(np.float32)
WINDOW = SPEECH[:9600]


@pytest.fixture(scope="module")
def measure():
    with open_smile(0.6, 0.5, threads=3) as smile:
        yield smile


def assert_equals_process_signal(measure, pieces):
    oracle = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    with ThreadPoolExecutor(3) as pool:
        ours = list(pool.map(measure, pieces))
    np.testing.assert_array_equal(
        ours, [oracle.process_signal(piece, AUDIO_HZ).values[0] for piece in pieces]
    )
    assert measure.names == tuple(oracle.feature_names)


def test_reused_engines_on_threads_give_exactly_what_process_signal_gives(measure):
    assert_equals_process_signal(measure, [*windows(SPEECH, 0.6, 0.5), SPEECH[:960], SPEECH])


def test_they_do_on_music_too(measure, real_data):
    assert_equals_process_signal(
        measure, windows(decode(real_data / "tension/audio/Bach.ogg"), 0.6, 2.0)[1:-1]
    )


def test_windows_are_centred_on_their_hops_and_whole_at_the_ends():
    pieces = windows(np.arange(2.2 * AUDIO_HZ) / AUDIO_HZ, 0.6, 0.5)
    assert [piece[0] for piece in pieces] == pytest.approx([0, 0.45, 0.95, 1.45, 1.6])
    assert {len(piece) for piece in pieces} == {9600}


def test_full_scale_does_not_wrap_around(measure):
    overdriven = WINDOW * 100
    np.testing.assert_array_equal(measure(overdriven), measure(overdriven.clip(-1, 32767 / 32768)))


@pytest.mark.parametrize(
    "window", [WINDOW * 0, WINDOW * 1e-7, WINDOW[:959], np.append(WINDOW, np.nan)], ids=range(4)
)
def test_silence_a_scrap_and_nan_are_not_measured(measure, window):
    assert np.isnan(measure(window)).all()


def test_it_works_when_its_own_path_and_the_temporary_folder_are_accented(measure, tmp_path, monkeypatch):
    home = tmp_path / "José"
    shutil.copytree(Path(opensmile.core.__file__).with_name("config"), home / "config")
    monkeypatch.setattr(opensmile.core, "__file__", str(home / "__init__.py"))
    monkeypatch.setattr(tempfile, "tempdir", str(home))
    monkeypatch.chdir(tmp_path)
    with open_smile(0.6, 0.5, threads=1) as moved:
        assert Path.cwd() == tmp_path
        moved(SPEECH)  # after which the engine is reset
        np.testing.assert_array_equal(moved(WINDOW), measure(WINDOW))
