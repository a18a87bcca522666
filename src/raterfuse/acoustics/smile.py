"""openSMILE's 88 eGeMAPS functionals of short windows of sound."""

from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from raterfuse.acoustics.extraction import AUDIO_HZ, Sound, hop_count

SHORTEST_S = 0.06  # openSMILE's pitch frame; it gives nothing for less
FEATURES = 88


def windows(sound: Sound, window_s: float, hop_s: float) -> list[Sound]:
    """Window ``i`` is centred on ``[i * hop_s, (i + 1) * hop_s)``, and moved inwards at the ends."""
    size = round(window_s * AUDIO_HZ)
    starts = np.rint((np.arange(hop_count(sound, hop_s)) + 0.5) * hop_s * AUDIO_HZ - size / 2).astype(int)
    return [sound[start : start + size] for start in starts.clip(0, max(0, len(sound) - size))]


class Smile:
    """Gives the values of ``opensmile.Smile.process_signal``, and may be called from several threads.

    That method reads the configuration anew for each window, which is a third of its time. Here a call
    borrows one of `engines` and resets it.
    """

    def __init__(self, engines: list[Any], window_s: float, hop_s: float) -> None:
        self.names = tuple(engines[0].external_sink_get_element_name("extsink", i) for i in range(FEATURES))
        self._window_s, self._hop_s = window_s, hop_s
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for engine in engines:
            self._idle.put(engine)

    def pieces(self, sound: Sound) -> list[Sound]:
        return windows(sound, self._window_s, self._hop_s)

    def __call__(self, window: Sound) -> Sound:
        """NaN for a window that is too short, holds NaN, or is digital silence."""
        values = np.full(FEATURES, np.nan, np.float32)
        if len(window) < SHORTEST_S * AUDIO_HZ or not np.isfinite(window).all():
            return values
        samples = (window * 32768).clip(-32768, 32767).astype(np.int16)  # unclipped, 1.0 wraps to -32768
        if not samples.any():
            return values  # openSMILE would give placeholders, such as a level of -120 dB
        engine = self._idle.get()
        try:
            engine.external_sink_set_callback("extsink", lambda row: np.copyto(values, row))
            engine.external_audio_source_write_data("extsource", samples.tobytes())
            engine.external_audio_source_set_eoi("extsource")
            engine.run()
            engine.reset()
            engine._callbacks.clear()  # the wrapper would keep every window's callback alive
        finally:
            self._idle.put(engine)
        return np.where(np.isfinite(values), values, np.nan)


@contextmanager
def open_smile(window_s: float, hop_s: float, threads: int) -> Iterator[Smile]:
    import opensmile.core
    from opensmile.core.lib import OpenSMILE

    with ExitStack() as cleanup:
        engines = [OpenSMILE() for _ in range(threads)]
        with ExitStack() as in_configs:
            configs = Path(opensmile.core.__file__).with_name("config")
            if not str(configs).isascii():  # openSMILE takes only ASCII, so give it relative paths
                in_configs.enter_context(chdir(configs))
                configs = Path()
            options = {
                "source": configs / "shared/standard_external_wave_input.conf.inc",
                "sink": configs / "shared/standard_external_data_output_single.conf.inc",
                "sampleRate": AUDIO_HZ,
            }
            for engine in engines:
                engine.initialize(str(configs / "egemaps/v02/eGeMAPSv02.conf"), options)
                cleanup.callback(engine.free)
        yield Smile(engines, window_s, hop_s)
