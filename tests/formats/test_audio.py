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


def second_of(pitch_hz, start_s, layout="mono"):
    channels = len(av.AudioLayout(layout).channels)
    sound = 0.5 * np.sin(2 * np.pi * pitch_hz * np.arange(48000) / 48000)
    frame = av.AudioFrame.from_ndarray(np.tile(sound, (channels, 1)).astype("f4"), "fltp", layout)
    frame.sample_rate, frame.pts = 48000, round(start_s * 48000)
    return frame


def pitches(samples):
    """The pitch in the middle of each second, and 0 for silence."""
    middles = [samples[start + 4000 : start + 12000] for start in range(0, len(samples) - 12000, 16000)]
    return [2 * int(np.abs(np.fft.rfft(part)).argmax()) if part.std() > 0.01 else 0 for part in middles]


def restamped(path, codec, move):
    """Tones of 200, 400 and 600 Hz for a second each, with `move` applied to the packets' times."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=48000, layout="mono")
        frames = [*(second_of(200 * (n + 1), n) for n in range(3)), None]
        for packet in [packet for frame in frames for packet in stream.encode(frame)]:
            packet.pts = packet.dts = round(move(packet.pts / 48000) * 48000)
            container.mux(packet)
    return path


@pytest.mark.parametrize(("suffix", "codec"), [("webm", "libopus"), ("mkv", "flac"), ("mkv", "aac")])
def test_sound_after_a_dropout_keeps_its_time(suffix, codec, tmp_path):
    path = restamped(tmp_path / f"a.{suffix}", codec, lambda time: time + 3 * (time >= 1))
    samples = decode(path)
    assert pitches(samples) == [200, 0, 0, 0, 400, 600] and len(samples) / 16000 == pytest.approx(6, abs=0.06)


def test_a_clock_that_runs_slow_is_followed_and_jitter_is_not(tmp_path):
    slow = restamped(tmp_path / "slow.webm", "libopus", lambda time: time * 0.8)
    assert len(decode(slow)) / 16000 == pytest.approx(2.4, abs=0.11)
    steady = restamped(tmp_path / "steady.webm", "libopus", lambda time: time)
    shaky = restamped(tmp_path / "shaky.webm", "libopus", lambda time: time + 0.03 * np.sin(5 * time) ** 2)
    np.testing.assert_array_equal(decode(shaky)[:47000], decode(steady)[:47000])


def test_a_gap_past_the_longest_recording_is_refused(tmp_path):
    with pytest.raises(InputError, match="over 6 h long"):
        decode(restamped(tmp_path / "a.mkv", "flac", lambda time: time + 1e6 * (time >= 1)))


def test_the_default_track_is_decoded(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        tracks = {pitch: container.add_stream("flac", rate=48000, layout="mono") for pitch in (200, 400)}
        tracks[400].disposition = av.stream.Disposition.default.value
        for pitch, track in tracks.items():
            container.mux([*track.encode(second_of(pitch, 0)), *track.encode(None)])
    assert pitches(decode(tmp_path / "a.mkv")) == [400]


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        ("mp3", "libmp3lame", {}),
        ("mp3", "libmp3lame", {"id3v2_version": "0", "write_xing": "0"}),
        ("mp3", "libmp3lame", {"write_id3v1": "1"}),
        ("aac", "aac", {}),
    ],
)
def test_joined_files_may_change_from_mono_to_stereo(suffix, codec, options, tmp_path):
    path, joined = tmp_path / f"a.{suffix}", b""
    for pitch, layout, rate_hz in ((200, "mono", 48000), (400, "stereo", 48000), (600, "mono", 32000)):
        with av.open(str(path), "w", options=options) as container:
            container.metadata["title"] = layout
            stream = container.add_stream(codec, rate=rate_hz, layout=layout)
            container.mux([*stream.encode(second_of(pitch, 0, layout)), *stream.encode(None)])
        joined += path.read_bytes()
    samples = decode(put(path, joined))
    assert pitches(samples) == [200, 400, 600] and len(samples) / 16000 == pytest.approx(3, abs=0.25)
