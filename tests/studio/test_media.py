import av
import numpy as np
import pytest

from raterfuse.errors import InputError
from raterfuse.studio import generated
from raterfuse.studio.media import content_types, find, for_browsers, probe
from tests.support.recordings import encode, write_camera_mov, write_rf64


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


def decoded(path):
    with av.open(str(path)) as container:
        to_floats = av.AudioResampler(format="flt")
        frames = [same for frame in container.decode(audio=0) for same in to_floats.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def test_what_every_browser_plays_is_served_as_it_is(tmp_path):
    generated.write_face(tmp_path / "face.mp4", 1, seed=0)
    served = [probe(tmp_path / "face.mp4"), probe(encode(tmp_path / "a.wav", "pcm_s24le"))]
    assert [for_browsers(media, tmp_path / "cache") for media in served] == served
    assert content_types(served) == ["audio/wav", 'video/mp4; codecs="avc1.42E01E"']


def test_generated_videos_are_baseline_h264_which_old_phones_play(tmp_path):
    generated.write_face(tmp_path / "face.mp4", 1, seed=0)
    with av.open(str(tmp_path / "face.mp4")) as container:
        picture = container.streams.video[0].codec_context
        assert (picture.profile, picture.format.name) == ("Constrained Baseline", "yuv420p")


def test_rf64_is_served_as_flac_with_the_same_samples(tmp_path):
    original = write_rf64(tmp_path / "long.wav")
    copy = for_browsers(probe(original), tmp_path / "cache")
    assert copy.encoding == "flac flac"
    np.testing.assert_array_equal(decoded(copy.path), decoded(original))
    assert for_browsers(probe(original), tmp_path / "cache") == copy


@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s16be", "pcm_s24le"])
def test_a_cameras_mov_is_served_with_its_own_pictures_and_aac_sound_on_time(tmp_path, codec):
    original = write_camera_mov(tmp_path / "camera.mov", codec)
    copy = for_browsers(probe(original), tmp_path / "cache")
    assert copy.encoding == "mov h264 aac"
    assert np.argmax(np.abs(decoded(copy.path)) > 0.2) / 48000 == pytest.approx(1, abs=0.005)
    with av.open(str(original)) as one, av.open(str(copy.path)) as other:
        for ours, theirs in zip(one.decode(video=0), other.decode(video=0), strict=True):
            assert (theirs.time, theirs.rotation) == (pytest.approx(ours.time), 90)
            np.testing.assert_array_equal(theirs.to_ndarray(), ours.to_ndarray())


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
    generated.write_bar(tmp_path / "bar.mp4", truth)
    with av.open(str(tmp_path / "bar.mp4")) as container:
        frames = [
            (f.time, (f.to_ndarray(format="gray")[:, 240] > 130).sum()) for f in container.decode(video=0)
        ]
    times, heights = np.array(frames).T
    np.testing.assert_allclose(times, truth.times, atol=1e-3)
    np.testing.assert_allclose(heights / 230, truth.values[0], atol=0.01)
