"""Input past a stated limit is refused at once, under a memory cap of 2 GB."""

import io
import os
import resource
import struct
import zipfile
import zlib

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from PIL import Image

from tests.support import QUICK, lupi, write

pytestmark = pytest.mark.skipif("LUPI_SANITIZED" in os.environ, reason="the sanitizers reserve terabytes")


def huge_png():
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 30000, 30000, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(999))) + chunk(b"IEND", b"")


def huge_jpeg():
    Image.new("RGB", (17, 17)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue().replace(struct.pack(">HH", 17, 17), struct.pack(">HH", 60000, 60000))


def npy(shape):
    np.lib.format.write_array_header_1_0(
        file := io.BytesIO(), {"descr": "<f4", "fortran_order": False, "shape": shape}
    )
    return file.getvalue() + bytes(64)


def npz_claiming(*sizes):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, size in enumerate(sizes):
            archive.writestr(f"x{number}.npy", npy((4, 4)))
            archive.filelist[-1].file_size = size
    return file.getvalue()


def sparse_mat(shape):
    scipy.io.savemat(file := io.BytesIO(), {"X": scipy.sparse.csc_matrix(([1.0], ([0], [0])), shape)})
    return file.getvalue()


CASES = {
    "a.png": (huge_png(), "250 megapixels"),
    "a.jpg": (huge_jpeg(), "250 megapixels"),
    "a.off": ("OFF\n3 900000000 0\n0 0 0\n", "over the limit"),
    "a.ply": ("ply\nformat ascii 1.0\nelement vertex 2000000000\nend_header\n", "over the limit"),
    "a.npy": (npy((10**6, 10**6)), "truncated"),
    "claims.npz": (npz_claiming(2 * 10**9), "damaged"),
    "total.npz": (npz_claiming(*[2 * 10**9] * 3), "limit of 4 GB"),
    "a.libsvm": ("1 2000000000:1\n0 1:1\n", "limit"),
    "empty.libsvm": ("1 999999:1\n" * 900, "over the limit"),
    "empty.mat": (sparse_mat((900_000, 1000)), "over the limit"),
    "a.csv": ("label" + ",x" * 2_000_000 + "\n", "limit of 1000000 columns"),
    "a.json": ('{"people": ' + "[" * 10**6, "nested deeper"),
    "a.toml": ("main = " + "[" * 10**6, "deeply nested"),
    "a.lupi": (struct.pack("<Q", 2**40), "16 MB"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_quick_refusal(name):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    content, message = CASES[name]
    path = write(name, content)
    recipe = ("--features", QUICK) if path.suffix in (".png", ".jpg", ".off", ".ply") else ()
    words = ("predict", path, ".") if path.suffix == ".lupi" else ("extract", path, *recipe)
    assert message in lupi(*words, "--threads", 2, status=2 if name == "a.toml" else 1, preexec_fn=cap).stderr
