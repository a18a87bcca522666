"""openSMILE's 88 eGeMAPS functionals of short windows of sound."""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

AUDIO_HZ = 16_000  # the features depend on the sample rate, so all audio is brought to this one
SHORTEST_S = 0.06  # openSMILE's pitch frame; it gives nothing for less
FEATURES = 88

Sound = NDArray[np.float32]


def windows(sound: Sound, window_s: float, hop_s: float) -> list[Sound]:
    """Window ``i`` is centred on ``[i * hop_s, (i + 1) * hop_s)``, and moved inwards at the ends."""
    size = round(window_s * AUDIO_HZ)
    # Rounded first, so that a whole number of hops gains no window from the division's last bit.
    count = max(1, int(np.ceil(round(len(sound) / AUDIO_HZ / hop_s, 6))))
    starts = np.rint((np.arange(count) + 0.5) * hop_s * AUDIO_HZ - size / 2).astype(int)
    return [sound[start : start + size] for start in starts.clip(0, max(0, len(sound) - size))]


class Smile:
    """Gives the values of ``opensmile.Smile.process_signal``, and may be called from several threads.

    That method reads the configuration anew for each window, which is a third of its time. Here each
    thread keeps one engine and resets it.
    """

    def __init__(self, configs: Path, cleanup: ExitStack) -> None:
        self._configs, self._cleanup, self._local = configs, cleanup, threading.local()
        self.names = tuple(
            self._engine().external_sink_get_element_name("extsink", i) for i in range(FEATURES)
        )

    def __call__(self, window: Sound) -> Sound:
        """NaN for a window that is too short, holds NaN, or is digital silence."""
        values = np.full(FEATURES, np.nan, np.float32)
        if len(window) < SHORTEST_S * AUDIO_HZ or not np.isfinite(window).all():
            return values
        samples = (window * 32768).clip(-32768, 32767).astype(np.int16)  # unclipped, 1.0 wraps to -32768
        if not samples.any():
            return values  # openSMILE would give placeholders, such as a level of -120 dB
        engine = self._engine()
        engine.external_sink_set_callback("extsink", lambda row: np.copyto(values, row))
        engine.external_audio_source_write_data("extsource", samples.tobytes())
        engine.external_audio_source_set_eoi("extsource")
        engine.run()
        engine.reset()
        engine._callbacks.clear()  # the wrapper would keep every window's callback alive
        return np.where(np.isfinite(values), values, np.nan)

    def _engine(self) -> Any:
        if not hasattr(self._local, "engine"):
            from opensmile.core.lib import OpenSMILE

            shared = self._configs / "shared"
            options = {
                "source": shared / "standard_external_wave_input.conf.inc",
                "sink": shared / "standard_external_data_output_single.conf.inc",
                "sampleRate": AUDIO_HZ,
            }
            engine = self._local.engine = OpenSMILE()
            engine.initialize(str(self._configs / "egemaps" / "v02" / "eGeMAPSv02.conf"), options)
            self._cleanup.callback(engine.free)
        return self._local.engine


@contextmanager
def open_smile() -> Iterator[Smile]:
    import opensmile.core

    with ExitStack() as cleanup:
        configs = Path(opensmile.core.__file__).with_name("config")
        if not str(configs).isascii():  # openSMILE cannot open such a path
            scratch = cleanup.enter_context(tempfile.TemporaryDirectory())
            configs = shutil.copytree(configs, Path(scratch, "config"))
        yield Smile(configs, cleanup)
