import av
import numpy as np
import pytest

from raterfuse.errors import InputError
from raterfuse.studio import generated
from raterfuse.studio.media import find, probe


def encode(path, codec, start_s=0, **options):
    """A second of silence, then one of noise."""
    sound = np.random.default_rng(0).uniform(-0.5, 0.5, (1, 96000)) * (np.arange(96000) > 48000)
    frame = av.AudioFrame.from_ndarray(sound.astype(np.float32), format="flt", layout="mono")
    frame.sample_rate, frame.pts = 48000, 48000 * start_s
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=48000, layout="mono", options=options)
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.FLAC", "flac"), ("a.opus", "libopus")]
)
def test_common_audio_is_accepted(tmp_path, name, codec):
    media = probe(encode(tmp_path / name, codec))
    assert (media.has_audio, media.has_video) == (True, False)
    assert media.duration_s == pytest.approx(2, abs=0.06)


def test_what_browsers_cannot_play_or_seek_exactly_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds alac"):
        probe(encode(tmp_path / "a.m4a", "alac"))
    with pytest.raises(InputError, match="variable bit rate"):
        probe(encode(tmp_path / "a.mp3", "libmp3lame", abr="1", b="96k"))
    with pytest.raises(InputError, match=r"starts at (5|4\.9\d*) s"):
        probe(encode(tmp_path / "late.m4a", "aac", start_s=5))
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile a.m4a\n")
    with pytest.raises(InputError, match="cannot be read as audio or video"):
        probe(tmp_path / "a.mp4")


def test_a_folder_gives_its_media_without_hidden_files_or_the_practice_clip(tmp_path):
    folder = tmp_path / "study [final]"
    (folder / "m").mkdir(parents=True)
    for name in ("b.wav", "a [1].MP4", "._b.wav", "notes.txt", "try.wav"):
        (folder / "m" / name).touch()
    for pattern in ("m", "m/*"):
        assert [file.name for file in find(folder, pattern, [folder / "m/../m/try.wav"])[0]] == [
            "a [1].MP4",
            "b.wav",
        ]
    assert find(folder, "m/a [1].MP4") == ([folder / "m/a [1].MP4"], [])


@pytest.mark.parametrize("pattern", ["m [2]/**/*.wav", "~/m [2]/**/*.wav", "m*/**"])
def test_two_stars_reach_every_depth(tmp_path, monkeypatch, pattern):
    monkeypatch.setenv("HOME", str(tmp_path))
    files = [tmp_path / "m [2]" / name for name in ("a.wav", "one/b.wav", "one/two/c.wav")]
    files[-1].parent.mkdir(parents=True)
    for file in files:
        file.touch()
    assert find(tmp_path, pattern) == (files, [])


def test_a_recording_that_browsers_do_not_play_is_named_unless_it_was_converted(tmp_path):
    for name in ("a.mkv", "a.mp4", "b.AVI"):
        (tmp_path / name).touch()
    files, (note,) = find(tmp_path, ".")
    assert files == [tmp_path / "a.mp4"]
    assert "do not play them: 'b.AVI'. Convert" in note


def test_the_calibration_bar_shows_the_truth_at_the_truths_own_time(tmp_path):
    whole = generated.calibration_trace()
    truth = type(whole)(whole.values[:, 100:200], rate_hz=whole.rate_hz)
    generated.write_bar(tmp_path / "bar.webm", truth)
    with av.open(str(tmp_path / "bar.webm")) as container:
        frames = [
            (f.time, (f.to_ndarray(format="gray")[:, 240] > 130).sum()) for f in container.decode(video=0)
        ]
    times, heights = np.array(frames).T
    np.testing.assert_allclose(times, truth.times, atol=1e-3)
    np.testing.assert_allclose(heights / 230, truth.values[0], atol=0.01)
