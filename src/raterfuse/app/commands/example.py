"""Write simulated ratings and recordings, to try the other commands on.

  raterfuse example

DIR gets ratings.xlsx (three clips, five raters, one of whom has the scale upside down), speech/ (ratings with
recordings and a table of clips) and new/talk.wav, which nobody has rated.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import pandas as pd

from raterfuse.datasets import demo
from raterfuse.errors import require
from raterfuse.formats.writers import write_signals, write_table
from raterfuse.ratings import Clips, Signal
from raterfuse.simulation.raters import PANEL, SimulatedRater, simulate
from raterfuse.storage.atomic import replacing

_PANEL = {**PANEL, "sim5": SimulatedRater(lag_s=2.0, gain=-1.0, noise=0.3, drift=0.1)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("example"), metavar="DIR", help="a new folder (example)"
    )


def main(args: argparse.Namespace) -> int:
    out = args.out.expanduser()
    require(not out.exists(), f"{out} exists already. Delete it, or give --out another folder.")
    with replacing(out) as folder:
        folder.mkdir()
        table = Clips(simulate(3, 180, raters=_PANEL)[0]).to_frame()
        wide = table.pivot(index=["clip", "time"], columns="rater", values="value").reset_index()
        write_table(wide, folder / "ratings.xlsx")
        _write_speech(folder)
    print(f"Wrote simulated data to {out}. Next: raterfuse fuse {out / 'ratings.xlsx'} --out results")
    return 0


def _write_speech(folder: Path) -> None:
    """All but the last speaker of the demo corpus, and one recording of that speaker."""
    with tempfile.TemporaryDirectory() as cache:
        dataset = demo.load(cache=Path(cache), participants=9, duration_s=30)
        new = list(dataset.corpus)[-1]
        speakers = {
            clip: who for clip, who in dataset.participants.items() if who != dataset.participant(new)
        }
        (folder / "speech" / "audio").mkdir(parents=True)
        for clip in speakers:
            shutil.copyfile(dataset.audio[clip], folder / "speech" / "audio" / f"{clip}.wav")
        (folder / "new").mkdir()
        shutil.copyfile(dataset.audio[new], folder / "new" / "talk.wav")
    rated = {name: clip for name, clip in dataset.corpus.items() if name in speakers}
    tables = {
        name: Signal(clip.values, names=clip.raters, rate_hz=clip.rate_hz) for name, clip in rated.items()
    }
    write_signals(tables, folder / "speech" / "ratings")
    write_table(pd.DataFrame(speakers.items(), columns=["clip", "speaker"]), folder / "speech" / "clips.csv")
