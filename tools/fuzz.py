"""Runs the libFuzzer targets of tests/fuzz, one after another. Corpora and findings stay in build-address/fuzz.

usage: ./run fuzz [TARGET...] [--seconds N]
"""

import argparse
import io
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests/fixtures"


def saved(save: Any, *arrays: Any, **named: Any) -> bytes:
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def picture(form: str) -> bytes:
    exif = Image.Exif()
    exif[274] = 6
    return saved(Image.new("L", (2, 2)).save, form, exif=exif, transparency=0)


def exported_graph() -> str:
    """One text that serves as the graph and as the lists of its tensors."""
    sizes = [{"as_int": extent} for extent in (1, 3, 4, 4)]
    meta = {"dtype": 7, "sizes": sizes, "strides": sizes, "storage_offset": {"as_int": 0}}
    tensor = {"arg": {"as_tensor": {"name": "x"}}}
    inputs = [{"user_input": tensor}, {"buffer": {"arg": {"name": "b"}, "buffer_name": "w"}}]
    signature = {"input_specs": inputs, "output_specs": [{"user_output": tensor}]}
    module = {"graph": {"nodes": [], "tensor_values": {"x": meta}}, "signature": signature}
    weight = {"use_pickle": False, "path_name": "model_weights_config.json", "tensor_meta": meta}
    return json.dumps({"schema_version": {"major": 8}, "graph_module": module, "config": {"w": weight}})


def seeds() -> dict[str, list[Sequence[str | bytes]]]:
    """For each target, and each of its formats in order, some valid inputs."""
    joints = np.random.default_rng(0).integers(1, 99, (2, 20, 3))
    lines = "\n".join(" ".join(map(str, joint)) for joint in joints.reshape(-1, 3))
    points = joints[0, :17].ravel().tolist()
    annotation = {"image_id": 1, "bbox": [1, 2, 3, 4], "keypoints": points}
    coco = json.dumps({"images": [{"id": 1, "file_name": "a.jpg", "width": 9}], "annotations": [annotation]})
    box = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox>"
    stored = [FIXTURES / "format-1/model.lupi", *FIXTURES.rglob("*.shard"), *FIXTURES.rglob("*dsift.safetensors")]
    experiments = [
        *ROOT.glob("examples/*.toml"),
        *ROOT.glob("pipeline/config/protocols/*"),
        *FIXTURES.rglob("*.toml"),
    ]
    inputs = FIXTURES / "inputs"
    cvat = '<annotations><image name="a.jpg" width="9" height="9"><box label="c" xtl="1" ytl="1" xbr="5" ybr="5"/>'
    cvat += '<polygon label="d" points="1,1;4,2;2,5"/></image></annotations>'
    labelme = json.dumps({"shapes": [{"label": "c", "points": [[1, 1], [5, 5]], "shape_type": "rectangle"}]})
    deeplabcut = "scorer,a,a,a,a\nbodyparts,head,head,left_hip,left_hip\ncoords,x,y,x,y\n0,1,2,3,9\n"
    ply = "ply\nformat ascii 1.0\nelement vertex 1\n" + "".join(f"property double {axis}\n" for axis in "xyz")
    return {
        "tables": [
            [
                'Title\nid;label;x;y\n"a""";cat;1,5;2\nb;dog;1.000,5;-3\n',
                "sep=,\nclass,x\ncat,1\ndog,0\n",
                ",row,label,code,note,split,x\n"
                + "".join(f"{i},{i},{'ab'[i % 2]},{i % 2},hi,train,{i * i}\n" for i in range(9)),
            ],
            [
                "1 1:0.5 3:2 # note\n-1 qid:1 2:1\n",
                "1 1:2 # id=a%20b label=cat group=g split=test\n# column=x lupi=%7B%7D\n",
            ],
        ],
        "arrays": [
            [saved(np.save, np.ones((2, 3), order="F")), saved(np.save, np.array(["é", "b"]))],
            [
                saved(save, features=np.eye(2), labels=["a", "b"], ids=[1, 2])
                for save in (np.savez, np.savez_compressed)
            ]
            + [
                saved(scipy.sparse.save_npz, scipy.sparse.eye(3, format=form), compressed=False)
                for form in ("csr", "coo")
            ],
        ],
        "boxes": [
            [f"<annotation><size><width>9</width></size><object>{box}</object></annotation>", cvat],
            ["0 0.5 0.5 0.2 0.2\n1 0.1 0.1 0.2 0.2 0.3 0.1\n", "0 0.5 0.5 0.4 0.4 0.5 0.5 2 0.4 0.6 1 0.9 7\n"],
            [coco, labelme],
            ["filename,xmin,ymin,xmax,ymax\na.jpg,1,1,5,5\n"],
        ],
        "skeletons": [
            [
                "\n".join((FIXTURES / "inputs/wave.csv").read_text().splitlines()[:4]),
                "frame,joint,x,y\n1,head,1,2\n1,lhip,3,9",
                deeplabcut,
            ],
            [lines],
            ["1\n1\n0\n25\n" + lines],
            [coco, json.dumps({"people": [{"pose_keypoints_2d": joints[0, :18].ravel().tolist()}]})],
            [saved(np.save, joints.astype(np.float32))],
        ],
        "stored": [
            [path.read_bytes() for path in stored],
            [path.read_bytes() for path in stored],
            [exported_graph()],
        ],
        "experiments": [["main = 'x'\n" + path.read_text().replace("main =", "test =") for path in experiments]],
        "lists": [
            [
                "task,repeat,id,role\ncat,0,a,train\ncat,0,b,train\ncat,0,c,test\n",
                "id,label,score\nc,cat,1\nd,dog,0.6\n",
                "id,cat,dog\nc,1,0\nd,0,1\n",
            ],
            [
                "path,label,group,start,end\na_g01_c01.avi,cat,s1,1,9\nb.avi,,,1.5s,2s\n",
                "id,label,x\na#0,cat,1\na#1,cat,2\n",
                "file_name,cat,dog,split,start_time\na.avi,1,0,train,00:01:02\nb.avi,0,1,val,3\n",
            ],
            ['{"file_name": "a.jpg", "label": ["cat"]}\n{"file_name": "b.jpg", "label": 1.5}\n'],
            ["train/images/cat/a\ntest/test/b\nunlabelled/x/c", "cat/train/a\ndog/val/b\ndog/c"],
            ["--array=1-4%2 --gres gpu:1,tmp:1 -G 2 --comment='a b'"],
        ],
        "captions": [
            ["id,caption,size\na,a cat,1\na,café,\nb,,2\n", "id,kind,size\na,x,1\nb,x,\nc,y,NA\nd,y,2\n"],
            ['{"file_name": "a.jpg", "text": ["a cat", "a pet"]}\n{"file_name": "b.jpg", "size": 1}\n'],
            ["a café\r\n“b”".encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")],
        ],
        "headers": [
            [picture(form) for form in ("JPEG", "PNG", "WEBP", "TIFF", "PPM", "BMP")],
            ["names:\n  0: cat\n  1: 'a dog'\nkpt_shape: [2, 3]\n", "names: {0: cat}\n", "names:\n- cat\n"],
            ['{"recipe": "dsift", "layout": [{"kind": "table", "width": 2}]}'],
            [coco, labelme, cvat, lines, deeplabcut],
        ],
        "meshes": [
            [
                (inputs / "meshes/coloured.off").read_bytes(),
                "COFF3 1 0\n# a\n" + "0 1 2 9 9 9 9\n" * 3 + "3 0 1 2\n",
            ],
            ["mtllib a b.mtl\nv 1 2 3\n", ply + "end_header\n1 2 3\n", '{"buffers": [{"uri": "a%20b.bin"}]}'],
        ],
        "media": [
            [path.read_bytes() for path in inputs.glob("pictures/*") if path.name != "large.jpg"]
            + [picture("TIFF")],
            [(inputs / "videos/interlaced.mpg").read_bytes(), picture("GIF")],
        ],
    }


def fuzz(target: str, formats: list[Sequence[str | bytes]], seconds: int) -> bool:
    """The limit is on processor time, so that a busy machine does no less."""
    corpus = ROOT / "build-address/fuzz" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, inputs in enumerate(formats):
        for i, seed in enumerate(inputs):
            (corpus / f"seed-{number}-{i}").write_bytes(
                bytes([number]) + (seed if isinstance(seed, bytes) else seed.encode())
            )
    limits = ["-malloc_limit_mb=2048", "-rss_limit_mb=3072", "-timeout=60", f"-artifact_prefix={corpus}-"]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as work, corpus.with_suffix(".log").open("w") as log:
        status = subprocess.run(
            [str(ROOT / "build-address/bin/lupi_fuzz"), *limits, str(corpus)],
            env={**os.environ, "LUPI_FUZZ_TARGET": target},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 60)),
            cwd=work,
            stderr=log,
            check=False,
        ).returncode
    print(f"{target}: {'no finding' if status == -signal.SIGXCPU else f'see {log.name}'}", flush=True)
    return status == -signal.SIGXCPU


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./run fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seconds", type=int, default=600)
    arguments, known = parser.parse_args(), seeds()
    outcomes = [fuzz(target, known[target], arguments.seconds) for target in arguments.targets or known]
    sys.exit(not all(outcomes))
