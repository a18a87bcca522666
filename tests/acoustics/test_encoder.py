import numpy as np
import pytest
import torch

from raterfuse.acoustics import features
from raterfuse.acoustics.features import Encoder, Wav2Vec2, Whisper
from raterfuse.dataset import Dataset
from raterfuse.errors import InputError
from raterfuse.formats.audio import decode
from raterfuse.metrics import pearson
from raterfuse.ratings import Ratings
from raterfuse.simulation.voice import AUDIO_HZ, Voice, speak, write_wav

transformers = pytest.importorskip("transformers")

from tests.support.encoders import save_encoder  # noqa: E402


@pytest.fixture(scope="module", params=["whisper", "wav2vec2"])
def folder(request, tmp_path_factory):
    return save_encoder(request.param, tmp_path_factory.mktemp(request.param))


def recorded(folder, sound, samples, start_s=0.0):
    write_wav(folder / "a.wav", sound)
    clip = Ratings(np.ones((1, samples)), rate_hz=1.0, start_s=start_s)
    return Dataset(name="set", corpus={"a": clip}, audio={"a": folder / "a.wav"})


def noise(seconds):
    return np.random.default_rng(0).uniform(-0.3, 0.3, round(seconds * AUDIO_HZ))


def test_a_sample_is_the_mean_of_the_states_of_its_second_in_a_later_chunk_too(folder, tmp_path):
    data = recorded(tmp_path, noise(40) * np.repeat(np.arange(40) % 3 + 1, AUDIO_HZ) / 3, 10, start_s=32.0)
    found = Encoder(name=folder).extract(data, tmp_path)["a"]
    network = transformers.AutoModel.from_pretrained(folder)
    inputs = transformers.AutoFeatureExtractor.from_pretrained(folder)(
        decode(data.audio["a"])[30 * AUDIO_HZ :], sampling_rate=AUDIO_HZ, return_tensors="pt"
    )
    with torch.no_grad():
        encoder = network.encoder if network.config.is_encoder_decoder else network
        states = encoder(**inputs).last_hidden_state[0].numpy()
    expected = [states[50 * second : 50 * (second + 1)].mean(axis=0) for second in range(2, 10)]
    np.testing.assert_allclose(found.values[:, :8].T, expected, atol=0.05)
    assert np.isnan(found.values[:, 8:]).all()  # the ratings outlast the sound


@pytest.mark.parametrize(("seconds", "hop_s", "hops"), [(30.01, 0.5, 61), (0.01, 0.5, 1), (61, 1 / 7, 427)])
def test_any_length_gives_a_row_for_each_hop(folder, seconds, hop_s, hops, tmp_path):
    files = recorded(tmp_path, noise(seconds), 1).audio
    ((_, signal),) = Encoder(name=folder, hop_s=hop_s).of_files(files, None)
    assert signal.values.shape == (8, hops) and np.isfinite(signal.values).all()


def test_digital_silence_is_a_gap(folder, tmp_path):
    data = recorded(tmp_path, noise(3) * np.repeat([1, 0, 1], AUDIO_HZ), 3)
    assert np.isnan(Encoder(name=folder).extract(data, tmp_path)["a"].values[0]).tolist() == [0, 1, 0]


def test_the_cache_follows_the_weights_and_the_layer_but_not_the_threads(tmp_path, monkeypatch):
    name, data = save_encoder("wav2vec2", tmp_path / "saved"), recorded(tmp_path, noise(2), 2)
    first, other_layer = (Encoder(name=name, layer=n).extract(data, tmp_path)["a"].values for n in (-1, 0))
    with monkeypatch.context() as patch:
        patch.setattr(features, "open_encoder", lambda *settings: pytest.fail("loaded again"))
        np.testing.assert_array_equal(
            Encoder(name=name, threads=3).extract(data, tmp_path)["a"].values, first
        )
    save_encoder("wav2vec2", tmp_path / "saved", seed=1)
    retrained = Encoder(name=name).extract(data, tmp_path)["a"].values
    assert len({values.tobytes() for values in (first, other_layer, retrained)}) == 3


def test_a_folder_without_an_encoder_and_a_layer_that_is_not_there_are_named(folder, tmp_path):
    data = recorded(tmp_path, noise(1), 1)
    with pytest.raises(InputError, match="cannot be loaded as a speech encoder"):
        Encoder(name=str(tmp_path)).extract(data, tmp_path)
    with pytest.raises(InputError, match=r"features\.layer is 9"):
        Encoder(name=folder, layer=9).extract(data, tmp_path)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(features, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[encoders\]"):
        Whisper()


@pytest.mark.long
@pytest.mark.parametrize(
    "encoder", [Whisper(name="openai/whisper-tiny"), Wav2Vec2()], ids=["whisper", "wav2vec2"]
)
def test_an_encoder_from_the_hub_hears_stress_at_the_right_time(encoder, tmp_path):
    stress = np.random.default_rng(0).choice([1.0, 5.0], 90)
    data = recorded(tmp_path, speak(stress, 1.0, Voice(), np.random.default_rng(0)), 90)
    states = encoder.extract(data, tmp_path)["a"].values.T
    weights = np.linalg.lstsq(states[:60], stress[:60])[0]
    early, on_time, late = (pearson(states[61:-1] @ weights, stress[60 + n : 88 + n]) for n in range(3))
    assert on_time > max(early, late, 0.5)
