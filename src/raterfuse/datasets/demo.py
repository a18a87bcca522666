"""A generated corpus that needs no download: simulated speakers, rated by simulated raters."""

import inspect
from pathlib import Path

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.ratings import Signal
from raterfuse.simulation.raters import PANEL, hidden_trace, rate_clip, wander
from raterfuse.simulation.voice import Voice, speak, write_wav
from raterfuse.storage.atomic import replacing
from raterfuse.storage.cache import digest

_RATE_HZ = 1.0
_LONGEST_S, _MOST_AUDIO_S = 3600, 100 * 3600  # an hour of audio takes 115 MB


def load(
    *, cache: Path, participants: int = 12, clips_each: int = 2, duration_s: float = 45.0, seed: int = 0
) -> Dataset:
    """Clips last `duration_s`, give or take a quarter. Their audio is written below `cache`, once."""
    require(min(participants, clips_each) >= 1, "data.participants and data.clips_each must be at least 1.")
    require(5 <= duration_s <= _LONGEST_S, f"data.duration_s is {duration_s:g}; give 5 to {_LONGEST_S}.")
    require(seed >= 0, f"data.seed is {seed}; give 0 or more.")
    hours = participants * clips_each * duration_s / 3600
    require(hours <= _MOST_AUDIO_S / 3600, f"The demo would last {hours:.0f} hours; ask for 100 at most.")

    corpus, truth, speakers, recipes = {}, {}, {}, {}
    for person in range(participants):
        voice = Voice.random(np.random.default_rng([seed, person]))
        for take in range(1, clips_each + 1):
            # A stream for each clip, so that a larger corpus begins with the smaller one.
            rng = np.random.default_rng([seed, person, take])
            speaker = f"speaker{person + 1:02}"
            name = f"{speaker}_{take}"
            trace = hidden_trace(round(duration_s * _RATE_HZ * rng.uniform(0.75, 1.25)), _RATE_HZ, rng)
            corpus[name] = rate_clip(trace, _RATE_HZ, rng)
            truth[name] = Signal(trace, rate_hz=_RATE_HZ, names=("stress",))
            speakers[name] = speaker
            recipes[name] = (truth[name], voice, int(rng.integers(2**63)))
    return Dataset(
        name="demo",
        corpus=corpus,
        simulated=True,
        audio=_record(recipes, cache / "demo"),
        truth=truth,
        participants=speakers,
        account=(
            f"Simulated data: {len(corpus)} clips of {participants} generated voices, "
            f"rated by {len(PANEL)} simulated raters.",
        ),
    )


def _record(recipes: dict[str, tuple[Signal, Voice, int]], folder: Path) -> dict[str, Path]:
    # A sample of `wander` stands for its code, so that other edits to its module keep the audio.
    code = digest(Path(inspect.getfile(speak)), wander(8, 2.0, np.random.default_rng(0)))
    paths = {name: folder / f"{name}-{digest(code, recipe)[:12]}.wav" for name, recipe in recipes.items()}
    if missing := [name for name, path in paths.items() if not path.exists()]:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            for name in tqdm(missing, desc="Generating the demo's audio", unit="clip", leave=False):
                if not paths[name].exists():  # another process may have written it during the wait
                    stress, voice, seed = recipes[name]
                    audio = speak(stress.values[0], stress.rate_hz, voice, np.random.default_rng(seed))
                    with replacing(paths[name]) as draft:
                        write_wav(draft, audio)
    return paths
