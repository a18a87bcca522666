"""MATLAB, NumPy, JSON, compressed text, SPSS and Feather, and tables whose time runs across."""

import bz2
import gzip
import json
import lzma
import pickle
import struct
import subprocess
import sys
import zipfile
import zlib

import h5py
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import scipy.io

import raterfuse as rf
from raterfuse.datasets import files
from tests.support.samples import panel, put

TRIO = ("ana", "ben", "cy")
CLIPS = {"kite": panel(0, 3, 60), "pier": panel(1, 3, 90)}
KITE = CLIPS["kite"]
FRAME = pd.DataFrame({"time": np.arange(60) / 2, **dict(zip(TRIO, KITE, strict=True))})


def assert_holds(corpus, clips, rate_hz=2):
    assert {name: clip.values.tolist() for name, clip in corpus.items()} == {
        n: v.tolist() for n, v in clips.items()
    }
    assert {(clip.rate_hz, clip.start_s) for clip in corpus.values()} == {(rate_hz, 0)}


def matlab_73(path, variables):
    """As MATLAB lays it out: a header before the HDF5, matrices transposed, and structs as groups."""

    def add(group, name, value):
        if isinstance(value, dict):
            node = group.create_group(name)
            for field, inner in value.items():
                add(node, field, inner)
        else:
            node = group.create_dataset(name, data=np.atleast_2d(value).T)
        node.attrs["MATLAB_class"] = np.bytes_("struct" if isinstance(value, dict) else "double")

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            add(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


SAVERS = {
    "kite.npy": np.save,
    "kite.npz": lambda path, matrix: np.savez_compressed(path, ratings=matrix, scale=[1, 9]),
    "kite.mat": lambda path, matrix: scipy.io.savemat(path, {"x": matrix}, do_compression=True),
    "kite.MAT": lambda path, matrix: matlab_73(path, {"x": matrix}),
    "kite.json": lambda path, matrix: put(path, json.dumps(matrix.tolist())),
    "kite.csv": lambda path, matrix: np.savetxt(path, matrix, "%g", ","),
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("raters", [3, 70])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_bare_matrix_may_lie_either_way_round(name, raters, turn, tmp_path):
    values = panel(0, raters, 60)
    SAVERS[name](tmp_path / name, turn(values))
    assert_holds(rf.read(tmp_path, source_hz=2), {"kite": values})
    with pytest.raises(rf.InputError, match=r"data\.source_hz"):
        rf.read(tmp_path)


def test_a_matrix_of_noise_is_asked_about(tmp_path):
    values = np.random.default_rng(0).random((30, 40))
    np.save(tmp_path / "kite.npy", values)
    with pytest.raises(rf.InputError, match=r"40 traces of 30 samples: `data\.time_runs=down`"):
        rf.read(tmp_path, source_hz=2)
    assert_holds(rf.read(tmp_path, source_hz=2, time_runs="across"), {"kite": values})
    assert_holds(rf.read(tmp_path, source_hz=2, time_runs="down"), {"kite": values.T})


def times(values):
    return np.arange(values.shape[1]) / 2


def cells(items):
    array = np.empty(len(items), object)
    array[:] = items
    return array


RECORDS = [{"name": name, "t": times(v), "resp": v.T, "z": (v.T - 3) / 2} for name, v in CLIPS.items()]
MATLAB = {
    "cells of structs": {"all": cells(RECORDS)},
    "a struct array": {
        "all": np.array([tuple(r.values()) for r in RECORDS], [(f, object) for f in RECORDS[0]])
    },
    "a struct a clip": {
        name: {"fs": 2, "data": values, "spectra": values[:, :20]} for name, values in CLIPS.items()
    },
    "a vector a rater": {n: {"time": times(v), **dict(zip(TRIO, v, strict=True))} for n, v in CLIPS.items()},
}


@pytest.mark.parametrize("kind", MATLAB)
def test_matlabs_structs_and_cells(kind, tmp_path):
    scipy.io.savemat(tmp_path / "set.mat", MATLAB[kind])
    assert_holds(rf.read(tmp_path), CLIPS)


def test_structs_of_version_7_3(tmp_path):
    assert_holds(rf.read(matlab_73(tmp_path / "set.mat", MATLAB["a vector a rater"])), CLIPS)


def test_a_cube_of_clips_raters_and_time(tmp_path):
    cube = np.array([panel(seed, 4, 90) for seed in range(3)])
    np.save(tmp_path / "all.npy", cube)
    corpus = rf.read(tmp_path, source_hz=2)
    assert [clip.values.tolist() for clip in corpus.values()] == cube.tolist()


def test_real_matlab_file_is_6_clips_by_35_raters_in_two_dimensions(real_data):
    path = real_data / "music" / "Korhonen.mat"
    found = {data.dimension: data.corpus for data in files.datasets(files.Files(root=path))}
    assert {name: len(corpus) for name, corpus in found.items()} == {"Arousal": 6, "Valence": 6}
    for record in scipy.io.loadmat(path, simplify_cells=True)["Kor"]:
        np.testing.assert_array_equal(found[record["Measure"]][record["Piece"]].values, record["Data"].T)


EACH = [
    (clip, rater, times(v).tolist(), row.tolist())
    for clip, v in CLIPS.items()
    for rater, row in zip(TRIO, v, strict=True)
]
LONG = pd.concat(pd.DataFrame({"video": c, "user": r, "t": t, "y": y}) for c, r, t, y in EACH).reset_index(
    drop=True
)
JSON = {
    "records": LONG.to_json(orient="records"),
    "lines": LONG.to_json(orient="records", lines=True),
    "columns": LONG.to_json(),
    "split": LONG.to_json(orient="split"),
    "a record a trace": json.dumps([{"a": c, "b": r, "age": 30, "time": t, "y": y} for c, r, t, y in EACH]),
    "values by time": json.dumps({f"{c}_{r}": dict(zip(t, y, strict=True)) for c, r, t, y in EACH}),
    "pairs by key": json.dumps({f"{c}_{r}": list(zip(t, y, strict=True)) for c, r, t, y in EACH}),
    "nested samples": json.dumps(
        {
            "version": 2,
            "participants": [
                {
                    "id": rater,
                    "trials": [
                        {
                            "stimulus": c,
                            "samples": [{"ms": 1000 * s, "at": {"y": v}} for s, v in zip(t, y, strict=True)],
                        }
                        for c, r, t, y in EACH
                        if r == rater
                    ],
                }
                for rater in TRIO
            ],
        }
    ),
}


@pytest.mark.parametrize("kind", JSON)
def test_json_in_the_shapes_that_programs_give_it(kind, tmp_path):
    corpus = rf.read(put(tmp_path / "raw.json", JSON[kind]))
    assert_holds(corpus, CLIPS)
    assert corpus["kite"].raters == TRIO


def test_other_json_and_arrays_beside_tables_are_set_aside(tmp_path, capsys):
    put(tmp_path / "kite.csv", FRAME)
    put(tmp_path / "config.json", '{"colours": [1, 2, 3, 4]}')
    np.save(tmp_path / "model.npy", np.array([{}]), allow_pickle=True)
    assert_holds(rf.read(tmp_path), {"kite": KITE})
    assert "gave no ratings: 'config.json', 'model.npy'" in capsys.readouterr().err


TABLES = {
    "kite.csv.gz": lambda path: put(path, gzip.compress(FRAME.to_csv(index=False).encode())),
    "kite.tsv.bz2": lambda path: put(path, bz2.compress(FRAME.to_csv(sep="\t").encode("utf-16"))),
    "kite.json.xz": lambda path: put(path, lzma.compress(FRAME.to_json(orient="records").encode())),
    "kite.feather": FRAME.to_feather,
    "kite.sav": lambda path: pyreadstat.write_sav(FRAME, path),
}


@pytest.mark.parametrize("name", TABLES)
def test_other_containers_of_a_table_whole_and_cut_off(name, tmp_path):
    TABLES[name](path := tmp_path / name)
    assert_holds(rf.read(tmp_path), {"kite": KITE})
    with pytest.raises(rf.InputError, match="cut off"):
        rf.read(put(path, path.read_bytes()[:-60]))


def test_what_spss_declares_missing_is_a_gap(tmp_path):
    pyreadstat.write_sav(FRAME.assign(cy=[77, *KITE[2, 1:]]), tmp_path / "a.sav", missing_ranges={"cy": [77]})
    assert np.argwhere(~rf.read(tmp_path)["a"].rated).tolist() == [[2, 0]]


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        (lambda n: f"sample_{500 * n}ms", {}),
        (lambda n: f"{n / 2}", {}),
        (lambda n: f"0:{n / 2:04.1f}", {}),
        (lambda n: f"V{n + 1}", {"source_hz": 2}),
        (str, {"source_hz": 2}),
    ],
)
def test_time_along_the_columns_in_rows_of_different_lengths(header, settings, tmp_path):
    rows = [["song_id", "WorkerId", *map(header, range(90))], *([c, r, *map(str, y)] for c, r, _, y in EACH)]
    assert_holds(
        rf.read(put(tmp_path / "a.csv", "".join(",".join(row) + "\n" for row in rows)), **settings), CLIPS
    )


def test_many_numbered_raters_are_not_taken_for_times():
    values = panel(0, 40, 30)
    assert_holds(rf.read(pd.DataFrame(values.T, columns=range(1, 41)), source_hz=2), {"clip": values})


def test_features_as_numpy_arrays_either_way_round(tmp_path):
    put(tmp_path / "ratings" / "kite.csv", FRAME)
    (tmp_path / "features").mkdir()
    features = np.random.default_rng(0).random((768, 300))
    for stored in (features, features.T):
        np.save(tmp_path / "features" / "kite.npy", stored)
        np.testing.assert_array_equal(
            files.load(root=tmp_path, signal_hz=10).features["kite"].values, features
        )


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (pickle.dumps(FRAME), "Python pickle"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3" + bytes(40)), "R data file"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(60)), "PNG"),
        (b"%PDF-1.7\n" + b"1 0 obj\n" * 9, "PDF"),
        (b"SQLite format 3\0" + bytes(200), "SQLITE"),
        (bytes(range(256)), "binary file of unknown kind"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_binary_file_is_named_for_what_it_is(content, kind, tmp_path):
    with pytest.raises(rf.InputError, match=kind) as raised:
        rf.read(put(tmp_path / "a.dat", content))
    assert str(raised.value).isprintable() and "\\x" not in str(raised.value)


class _Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_nothing_is_unpickled(save, tmp_path):
    (tmp_path / "in").mkdir()
    save(tmp_path / "in" / "a", np.array([_Marker(tmp_path / "opened")]), allow_pickle=True)
    with pytest.raises(rf.InputError, match="pickled"):
        rf.read(tmp_path / "in")
    assert not (tmp_path / "opened").exists()


def _oversized(folder):
    """Small files that state, or unpack to, far more than the limits allow."""

    def matrix(kind, size, rest=b""):
        body = (
            struct.pack("<4I", 6, 8, kind, 0)
            + struct.pack("<4I", 5, 8, *size)
            + struct.pack("<2I", 1, 0)
            + rest
        )
        return struct.pack("<2I", 14, len(body)) + body

    def matlab(name, element):
        put(folder / name, b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + element)

    put(folder / "large.csv.gz", gzip.compress(b"1,2\n" * 2**22) * 40)
    stream = zlib.compressobj(1)
    zeros = b"".join(stream.compress(bytes(2**24)) for _ in range(36)) + stream.flush()
    matlab("large.mat", struct.pack("<2I", 15, len(zeros)) + zeros)
    matlab("many.mat", matrix(1, (40_000, 40_000)))
    deep = matrix(6, (0, 0))
    for _ in range(2000):
        deep = matrix(1, (1, 1), deep)
    matlab("deep.mat", deep)
    put(folder / "deep.json", "[" * 100_000 + "]" * 100_000)
    put(folder / "keys.json", '{"a":' * 200 + "1" + "}" * 200)
    with (folder / "large.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 2}
        )
    with zipfile.ZipFile(folder / "large.npz", "w") as archive:
        archive.write(folder / "large.npy", "a.npy")
    with h5py.File(matlab_73(folder / "large73.mat", {}), "r+") as file:
        file.create_dataset("x", (10**6, 10**5), "f8", chunks=(100, 100))
    with h5py.File(matlab_73(folder / "loop73.mat", {}), "r+") as file:
        loop = file.create_dataset("x", (2,), h5py.ref_dtype)
        loop[:] = [loop.ref] * 2
    pd.DataFrame({"t": np.zeros(7 * 10**7, np.int8)}).to_feather(folder / "large.feather", compression="zstd")


_CAPPED = """
import pathlib, resource, sys, raterfuse as rf, h5py, pyarrow.dataset, pymatreader
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32))  # Arrow reserves far more than it uses
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        rf.read(path, source_hz=1)
    except rf.InputError as error:
        print(error)
peak_kb = int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
assert peak_kb < 400_000, peak_kb
"""


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on memory")
def test_files_past_the_limits_are_refused_in_400_mb_and_30_s(tmp_path):
    _oversized(tmp_path)
    done = subprocess.run(
        [sys.executable, "-c", _CAPPED, tmp_path], capture_output=True, text=True, check=True
    )
    lines = dict(zip(sorted(path.name for path in tmp_path.iterdir()), done.stdout.splitlines(), strict=True))
    assert "cut off" in lines.pop("many.mat")
    assert all(
        ("unpacks to over" if name.startswith("large") else "nested over") in lines[name] for name in lines
    ), lines
