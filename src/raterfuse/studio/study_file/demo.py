"""A study to try the studio with. Its clips are generated, and its YAML file is a starting point."""

from functools import partial
from pathlib import Path

from tqdm import tqdm

from raterfuse.storage.atomic import write_text
from raterfuse.studio.generated import once, write_face, write_voice

_CLIP_S = 20
_STUDY = """\
title: Faces and voices
instructions: |
  You will watch a cartoon face and listen to a voice without words. Both are generated.

  Tell us how each of them seems to feel, moment by moment. There are no right or wrong answers.
raters: 3  # or names, such as [ana, ben]
clips: media/face-*.mp4
calibration: true

tools:
  affectrank:  # arousal and valence, unless `dimensions` says otherwise
  feeltrace:
  likert:  # stress, from 1 to 5
    clips: media/voice-*.wav
  comparisons:
    dimensions: stress
    clips: media/voice-*.wav
    count: 4
"""


def write_demo(folder: Path) -> Path:
    """The demo's YAML file. What `folder` already holds is kept, so that the demo can be resumed."""
    study = folder / "study.yaml"
    if study.exists():
        return study
    clips = {"face-1.mp4": write_face, "face-2.mp4": write_face, "voice-1.wav": write_voice}
    for seed, name in enumerate(tqdm(clips, desc="Generating the demo", unit="clip", leave=False, delay=0.5)):
        once(folder / "media" / name, partial(clips[name], duration_s=_CLIP_S, seed=seed + 1))
    write_text(study, _STUDY)
    return study
