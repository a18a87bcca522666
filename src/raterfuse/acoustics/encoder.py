"""The states of a pretrained speech encoder, computed in chunks and averaged over each hop."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raterfuse.acoustics.extraction import AUDIO_HZ, Sound, hop_count
from raterfuse.errors import InputError, require
from raterfuse.ratings import Signal
from raterfuse.threads import one_thread
from raterfuse.timegrid import onto

CHUNK_S = 30  # what Whisper takes at a time; it also bounds the memory of other encoders' attention


class SpeechEncoder:
    """An encoder and its preprocessor from `transformers`. It may be called from several threads."""

    def __init__(self, preprocessor: Any, network: Any, layer: int, hop_s: float) -> None:
        self._preprocessor, self._network, self._layer, self._hop_s = preprocessor, network, layer, hop_s
        self.names = tuple(f"state_{number}" for number in range(network.config.hidden_size))

    def pieces(self, sound: Sound) -> list[Sound]:
        """Chunks of a whole number of hops."""
        edges_s = np.arange(0, hop_count(sound, self._hop_s), int(CHUNK_S / self._hop_s)) * self._hop_s
        return np.split(sound, np.rint(edges_s[1:] * AUDIO_HZ).astype(int))

    def __call__(self, chunk: Sound) -> NDArray[np.float32]:
        """A row for each hop, which is NaN where the hop is digital silence."""
        # A chunk that was cut at a hop's edge is up to one sample longer than its hops.
        hops = hop_count(chunk[:-1], self._hop_s)
        edges = np.rint(np.arange(hops + 1) * self._hop_s * AUDIO_HZ).astype(int)
        sounding = np.array([chunk[start:end].any() for start, end in pairwise(edges)])
        rows = np.full((hops, len(self.names)), np.nan, np.float32)
        if sounding.any():
            clock = Signal(np.zeros(hops), rate_hz=1 / self._hop_s)
            rows[sounding] = onto(self._states(chunk), clock).T[sounding]
        return rows

    def _states(self, chunk: Sound) -> Signal:
        import torch

        padded = np.pad(chunk, (0, max(AUDIO_HZ - len(chunk), 0)))  # the convolutions need some length
        inputs = self._preprocessor(padded, sampling_rate=AUDIO_HZ, return_tensors="pt")
        with torch.inference_mode():
            outputs = self._network(**inputs.to(self._network.device), output_hidden_states=True)
        states = outputs.hidden_states[self._layer][0].cpu().numpy()
        # Whisper's preprocessor pads every chunk to `n_samples`, and the states of that padding are dropped.
        rate_hz = len(states) * AUDIO_HZ / getattr(self._preprocessor, "n_samples", len(padded))
        return Signal(states[: int(np.ceil(len(chunk) / AUDIO_HZ * rate_hz))].T, rate_hz=rate_hz)


@contextmanager
def open_encoder(name: str, revision: str, layer: int, hop_s: float) -> Iterator[SpeechEncoder]:
    """Load by a name on the hub or a folder. No code that comes with the weights is run."""
    # Without these, the hub's client reports on its use, and asks a service to convert old weights.
    for variable in ("HF_HUB_DISABLE_TELEMETRY", "DISABLE_SAFETENSORS_CONVERSION"):
        os.environ.setdefault(variable, "1")
    import torch
    import transformers

    transformers.logging.set_verbosity_error()  # it would list the weights of the unused head
    source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    try:
        preprocessor = transformers.AutoFeatureExtractor.from_pretrained(name, **source)
        network = transformers.AutoModel.from_pretrained(name, **source)
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"features.name is {name!r}, which cannot be loaded as a speech encoder ({reason}). "
            "Give a name on the Hugging Face hub, such as openai/whisper-base, or a saved model's folder."
        ) from None
    if network.config.is_encoder_decoder:
        network = network.get_encoder()
    # Models that pad or cut a spectrogram to `max_length`, such as AST, give states of patches.
    follows_time = not hasattr(preprocessor, "max_length") and hasattr(network.config, "num_hidden_layers")
    require(
        follows_time and getattr(preprocessor, "sampling_rate", None) == AUDIO_HZ,
        f"features.name is {name!r}, which does not turn 16 kHz sound into a series of states. "
        "Give an encoder like Whisper, wav2vec 2.0, HuBERT or WavLM.",
    )
    layers = network.config.num_hidden_layers
    require(
        -layers - 1 <= layer <= layers,
        f"features.layer is {layer}, but {name} has the layers 0 to {layers}; -1 is the last.",
    )
    network = network.to("cuda" if torch.cuda.is_available() else "cpu", torch.float32).eval()
    with one_thread():  # threads share out chunks, so that their number changes no value
        yield SpeechEncoder(preprocessor, network, layer, hop_s)
