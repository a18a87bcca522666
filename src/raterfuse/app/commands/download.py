"""Fetch the green-intensity ratings of Booth, Mundnich and Narayanan (MIT licence) for `data=green`.

The files come from a fixed commit, and each is checked against its SHA-256. Files that are already
there and whole are not fetched again.
"""

import argparse
from contextlib import nullcontext
from pathlib import Path

from raterfuse.datasets import green
from raterfuse.errors import InputError
from raterfuse.storage.atomic import replacing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=green.FOLDER, help="the folder (default: %(default)s)")
    parser.add_argument("--url", default=green.SOURCE, help="a mirror of the source (default: %(default)s)")


def main(args: argparse.Namespace) -> int:
    # A new folder appears whole or not at all: experiment=paper runs on the green data if it exists.
    with nullcontext(args.out) if args.out.exists() else replacing(args.out) as folder:
        count = _fetch(args.url, folder)
    print(f"{count} checked files are in {args.out}, by Booth, Mundnich and Narayanan (MIT).")
    where = "" if args.out == green.FOLDER else ", with data.root set to that folder"
    print(f"Next: `raterfuse run -m experiment=green`{where}.")
    return 0


def _fetch(url: str, folder: Path) -> int:
    import pooch
    from tqdm import tqdm

    pooch.get_logger().setLevel("WARNING")
    store = pooch.create(folder, base_url=url)
    store.load_registry(green.CHECKSUMS)
    for name in tqdm(store.registry_files, desc="Downloading", unit="file", leave=False, disable=None):
        try:
            store.fetch(name)
        except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError
            raise InputError(
                f"Could not fetch {store.get_url(name)}: {str(error).rstrip('.')}. "
                "Run the command again, or give a mirror with --url."
            ) from None
    return len(store.registry)
