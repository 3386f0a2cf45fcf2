import struct
import subprocess
import zlib

from tests.support import cosine, features


def ffmpeg(arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments.split()], check=True)


def png_chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def assert_alike(source, twins, least=0.9999, recipe="resnet18"):
    """Each item of `source`, read with `recipe`, has the features of its namesake among the ordinary `twins`."""
    found = features(source, "--features", recipe, "--strict")
    expected = features(twins, "--features", "resnet18", "--strict")
    assert found.keys() == expected.keys(), (list(found), list(expected))
    likeness = {id: float(cosine(found[id], expected[id])) for id in found}
    assert min(likeness.values()) >= least, likeness
