import numpy as np
import pytest

from raterfuse.datasets import demo
from raterfuse.errors import InputError
from raterfuse.formats.audio import decode
from raterfuse.metrics import pearson

SMALL = {"participants": 2, "clips_each": 2, "duration_s": 8.0}


def test_the_demo_is_complete_and_called_simulated(tmp_path):
    data = demo.load(cache=tmp_path, **SMALL)
    assert data.simulated and "imulated" in data.account[0]
    assert len(data.corpus) == 4 and len(set(data.participants.values())) == 2
    for name, clip in data.corpus.items():
        assert clip.scale == (1, 5) and set(np.unique(clip.values)) <= {1, 2, 3, 4, 5}
        assert len(decode(data.audio[name], 16000)) / 16000 == clip.duration_s == data.truth[name].duration_s


def test_a_seed_gives_the_same_corpus_anywhere_and_another_seed_another(tmp_path):
    first, again = (demo.load(cache=tmp_path / place, **SMALL) for place in "ab")
    other = demo.load(cache=tmp_path / "a", seed=1, **SMALL)
    for name, clip in first.corpus.items():
        np.testing.assert_array_equal(clip.values, again.corpus[name].values)
        assert first.audio[name].read_bytes() == again.audio[name].read_bytes()
        assert first.audio[name].read_bytes() != other.audio[name].read_bytes()


def test_a_larger_corpus_reuses_the_audio_of_a_smaller_one(tmp_path):
    small = demo.load(cache=tmp_path, **SMALL)
    stamps = {path: path.stat().st_mtime_ns for path in small.audio.values()}
    large = demo.load(cache=tmp_path, **SMALL | {"participants": 3})
    assert stamps.items() < {path: path.stat().st_mtime_ns for path in large.audio.values()}.items()


def test_the_raters_follow_the_truth(tmp_path):
    data = demo.load(cache=tmp_path, participants=1, clips_each=1, duration_s=120)
    ((name, clip),) = data.corpus.items()
    assert pearson(clip.values.mean(axis=0), data.truth[name].values[0]) > 0.5


@pytest.mark.parametrize(
    "setting", [{"participants": 0}, {"duration_s": 1}, {"seed": -1}, {"participants": 10**9}]
)
def test_an_impossible_demo_is_refused_before_anything_is_written(tmp_path, setting):
    with pytest.raises(InputError):
        demo.load(cache=tmp_path, **setting)
    assert not list(tmp_path.iterdir())
