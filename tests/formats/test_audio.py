import av
import numpy as np
import pytest

from raterfuse.errors import InputError
from raterfuse.formats.audio import decode, duration_s
from tests.support.samples import put, tone


def encoded(path, codec, rate_hz, seconds=3):
    """A stereo tone of 220 Hz whose channels average to an amplitude of 0.4."""
    sound = np.sin(2 * np.pi * 220 * np.arange(seconds * rate_hz) / rate_hz)
    frame = av.AudioFrame.from_ndarray(
        np.outer([0.6, 0.2], sound).astype("f4"), format="fltp", layout="stereo"
    )
    frame.sample_rate, frame.pts = rate_hz, 0
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate_hz)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize(
    ("suffix", "codec", "rate_hz"),
    [
        ("wav", "pcm_s24le", 96000),
        ("flac", "flac", 22050),
        ("ogg", "libopus", 48000),
        ("mp3", "libmp3lame", 48000),  # PyAV's MP3 encoder fails at 44.1 kHz; its decoder does not
        ("m4a", "aac", 44100),
        ("mkv", "flac", 8000),
    ],
)
def test_every_container_gives_the_mean_of_its_channels_at_16_khz(suffix, codec, rate_hz, tmp_path):
    path = encoded(tmp_path / f"é: a, b.{suffix}", codec, rate_hz)
    samples = decode(path)
    assert len(samples) / 16000 == pytest.approx(3, abs=0.06) and duration_s(path) == pytest.approx(
        3, abs=0.1
    )
    second = samples[16000:32000]
    assert np.abs(np.fft.rfft(second)).argmax() == 220
    assert second.std() * np.sqrt(2) == pytest.approx(0.4, rel=0.06)


def test_sound_in_the_second_channel_alone_is_heard(tmp_path):
    assert decode(tone(tmp_path / "a.wav", 1, gains=(0, 0.8)), 8000).max() == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize(
    ("suffix", "codec"), [("wav", "pcm_s16le"), ("flac", "flac"), ("m4a", "aac"), ("mp3", "libmp3lame")]
)
def test_a_cut_off_recording_is_refused(suffix, codec, tmp_path):
    path = encoded(tmp_path / f"a.{suffix}", codec, 48000)
    put(path, path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=rf"a\.{suffix} is (cut off|damaged)"):
        decode(path)


@pytest.mark.parametrize("content", [b"", b"no sound here" * 99, b"ffconcat version 1.0\nfile b.wav\n"])
def test_a_file_that_is_not_sound_is_refused_and_opens_no_other(content, tmp_path):
    tone(tmp_path / "b.wav", 1)
    with pytest.raises(InputError, match=r"a\.wav is damaged or is not audio"):
        decode(put(tmp_path / "a.wav", content))


def test_a_title_that_is_not_utf_8_does_not_stop_the_sound(tmp_path):
    path = encoded(tmp_path / "a.wav", "pcm_s16le", 16000)
    put(path, path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert b"caf\xe9" in path.read_bytes() and len(decode(path)) == 3 * 16000
