"""Media files as recorders and cameras write them. The sound is a second of silence, then one of noise."""

import av
import numpy as np


def encode(path, codec, start_s=0, **options):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=48000, layout="mono", options=options)
        container.mux(_sound(stream, start_s))
    return path


def write_rf64(path):
    with av.open(str(path), "w", options={"rf64": "always"}) as container:
        container.mux(_sound(container.add_stream("pcm_s16le", rate=48000, layout="mono")))
    return path


def write_camera_mov(path, codec="pcm_s16le"):
    """H.264 from a camera that was held upright, with uncompressed sound."""
    with av.open(str(path), "w") as container:
        picture = container.add_stream("libx264", rate=10, width=64, height=48)
        picture.set_display_rotation(90)
        sound = container.add_stream(codec, rate=48000, layout="mono")
        for shade in range(20):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64), 10 * shade, np.uint8), format="gray")
            container.mux(picture.encode(frame))
        container.mux([*picture.encode(), *_sound(sound)])
    return path


def _sound(stream, start_s=0):
    sound = np.random.default_rng(0).uniform(-0.5, 0.5, (1, 96000)) * (np.arange(96000) > 48000)
    frame = av.AudioFrame.from_ndarray(sound.astype(np.float32), format="flt", layout="mono")
    frame.sample_rate, frame.pts = 48000, 48000 * start_s
    return [*stream.encode(frame), *stream.encode()]
