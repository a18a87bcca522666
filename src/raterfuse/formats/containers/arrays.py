"""NumPy's and MATLAB's files as nested arrays. Sizes and depths are checked before anything is built."""

import math
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats.containers.cells import natural
from raterfuse.formats.containers.nested import MAX_ITEMS, require_shallow
from raterfuse.formats.containers.table import AGAIN, MAX_UNPACKED_BYTES, require_small

_MATRIX, _COMPRESSED = 14, 15  # types of the elements of a MAT-file
_CELL, _STRUCT, _OBJECT = 1, 2, 3  # classes of its matrices


def read_npy(path: Path) -> Any:
    with _damage_named(path, "NumPy"), path.open("rb") as file:
        require_small(path, _stated_bytes(path, file))
        return np.load(path, allow_pickle=False)


def read_npz(path: Path) -> dict[str, Any]:
    with _damage_named(path, "NumPy"), zipfile.ZipFile(path) as archive:
        _require_few(path, len(archive.namelist()))
        size = 0
        for name in archive.namelist():
            with archive.open(name) as file:
                require_small(path, size := size + _stated_bytes(path, file))
        with np.load(path, allow_pickle=False) as loaded:
            return dict(loaded)


def read_matlab(path: Path) -> dict[str, Any]:
    from pymatreader import read_mat

    with _damage_named(path, "MATLAB"):
        with path.open("rb") as file:
            head = file.read(128)
        budget = _Budget(path)
        if head.startswith(b"MATLAB 7.3"):
            import h5py

            with h5py.File(path) as root:
                _check_hdf5(root, budget, 0)
        else:
            require_small(path, path.stat().st_size)
            _check_elements(
                memoryview(path.read_bytes())[128:], "<" if head[126:] == b"IM" else ">", budget, 0
            )
        found = {name: value for name, value in read_mat(path).items() if not name.startswith(("__", "#"))}
        return _in_order(found) if head.startswith(b"MATLAB 7.3") else found


def _in_order(node: Any) -> Any:
    """The fields of version 7.3 arrive in an order that differs from run to run."""
    if isinstance(node, dict):
        return {name: _in_order(node[name]) for name in sorted(node, key=natural)}
    return list(map(_in_order, node)) if isinstance(node, list) else node


@contextmanager
def _damage_named(path: Path, program: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # a damaged file makes these libraries fail in any way, and quote its bytes
        raise InputError(f"{path} is cut off, or is not as {program} writes it. {AGAIN}") from None


def _stated_bytes(path: Path, file: IO[bytes]) -> int:
    major, _ = np.lib.format.read_magic(file)
    header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, _, kind = header(file)
    remedy = "Save an array of numbers, or several with numpy.savez."
    require(
        not kind.hasobject, f"{path} holds pickled objects, which can run code and are not opened. {remedy}"
    )
    return math.prod(shape) * max(kind.itemsize, 8)


def _require_few(path: Path, items: int) -> None:
    require(items <= MAX_ITEMS, f"{path} holds over {MAX_ITEMS:,} arrays and fields; split it by clip.")


class _Budget:
    """Counts what opening a MAT-file would build."""

    def __init__(self, path: Path) -> None:
        self.path, self.size, self.items, self.unpacked = path, 0, 0, 0

    def spend(self, size: int, items: int, depth: int) -> None:
        self.size, self.items = self.size + size, self.items + items
        require_small(self.path, self.size)
        _require_few(self.path, self.items)
        require_shallow(self.path, depth)

    def unpack(self, packed: memoryview) -> memoryview:
        stream, size = zlib.decompressobj(), 0
        rest: Any = packed
        while piece := stream.decompress(rest, 2**24):  # counted first, so that nothing large is held
            rest, size = stream.unconsumed_tail, size + len(piece)
            require_small(self.path, self.unpacked + size)
        self.unpacked += size
        return memoryview(zlib.decompress(packed, bufsize=min(size + 1, MAX_UNPACKED_BYTES)))


def _check_elements(data: memoryview, order: str, budget: _Budget, depth: int) -> None:
    """Walk the tags of a MAT-file of version 5, as MathWorks' "MAT-File Format" lays them out."""
    offset = 0
    while offset + 8 <= len(data):
        kind, length = struct.unpack_from(f"{order}II", data, offset)
        if kind >> 16:  # up to four bytes, packed into the tag
            offset += 8
            continue
        body = data[offset + 8 : offset + 8 + length]
        if len(body) < length:
            raise EOFError
        offset += 8 + length + (0 if kind == _COMPRESSED else -length % 8)
        if kind == _COMPRESSED:
            _check_elements(budget.unpack(body), order, budget, depth + 1)
        elif kind == _MATRIX:
            budget.spend(_matrix_bytes(body, order), 1, depth)
            _check_elements(body, order, budget, depth + 1)


def _matrix_bytes(body: memoryview, order: str) -> int:
    if not len(body):
        return 0
    flags, _, kind, length = struct.unpack_from(f"{order}4I", body, 8)
    count = math.prod(struct.unpack_from(f"{order}{length // 4}I", body, 24)) if kind == 5 else 1
    if flags & 0xFF in (_CELL, _STRUCT, _OBJECT) and 8 * count > len(body):
        raise EOFError  # it claims more members than it has room for
    return 8 * count


def _check_hdf5(node: Any, budget: _Budget, depth: int) -> None:
    """Walk a MAT-file of version 7.3 as its reader will, through every reference."""
    import h5py

    if isinstance(node, h5py.Group):
        budget.spend(0, 1, depth)
        for name in node:
            if not isinstance(node.get(name, getlink=True), h5py.HardLink):
                raise ValueError  # MATLAB writes no links, and one could lead to another file
            if name != "#refs#":
                _check_hdf5(node[name], budget, depth + 1)
        return
    if node.external or node.is_virtual:
        raise ValueError
    chunk = math.prod(node.chunks or ())
    budget.spend(max(node.size or 0, chunk) * max(node.dtype.itemsize, 8), 1, depth)
    if h5py.check_ref_dtype(node.dtype):
        _require_few(budget.path, budget.items + node.size)
        for reference in np.ravel(node[()]):
            _check_hdf5(node.file[reference], budget, depth + 1)
