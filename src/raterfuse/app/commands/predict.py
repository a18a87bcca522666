"""Apply the model that a run kept to new recordings, and write <clip>.csv with time,prediction.

examples:
  raterfuse predict multirun/talks/consensus-3f2a9c1b7d new_talk.wav --out predicted
  raterfuse predict 5c0e4f1d2b7a4e0c9d3f6a8b1c2d3e4f recordings/ --out predicted
"""

import argparse
from functools import partial
from pathlib import Path

from tqdm import tqdm

from raterfuse.app.config.own_code import look_in
from raterfuse.app.tracking.lookup import add_run_arguments, run_folder
from raterfuse.errors import require
from raterfuse.formats.writers import file_names, write_signals
from raterfuse.fusion.progress import shown_by
from raterfuse.messages import plural
from raterfuse.prediction.applying import apply_model
from raterfuse.prediction.storing import read_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument(
        "media",
        metavar="MEDIA",
        nargs="+",
        type=Path,
        help="audio or video files, or folders of them; tables of features if the run trained on such tables",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    parser.add_argument(
        "-cd",
        "--config-dir",
        type=Path,
        help="the folder of your own LightningModule; this lets the classes that the run names be run",
    )


def main(args: argparse.Namespace) -> int:
    require(args.out.is_dir() or not args.out.exists(), f"{args.out} is a file; give --out a folder.")
    with run_folder(args.run, args.store) as folder:
        model = read_model(folder)
    own = None
    if model.own_config and args.config_dir:
        from raterfuse.app.config.instantiate import blueprint

        look_in(args.config_dir)
        own = blueprint(dict(model.own_config))
    with shown_by(partial(tqdm, delay=1, leave=False, disable=None)):
        predictions = apply_model(model, args.media, own)
    for stem in file_names(predictions).values():
        _require_replaceable(args.out / f"{stem}.csv")
    write_signals(predictions, args.out)
    clips, rate_hz = plural(len(predictions), "clip"), next(iter(predictions.values())).rate_hz
    low, high = model.scale
    print(f"Predicted {clips} into {args.out}, at {rate_hz:g} Hz on the rating scale {low:g} to {high:g}.")
    return 0


def _require_replaceable(path: Path) -> None:
    """Ratings and tables of features are named after their clip too."""
    if path.exists():
        with path.open("rb") as file:
            ours = file.readline(100).startswith(b"time,prediction")
        require(ours, f"{path} exists and is no prediction. Move it, or give --out another folder.")
