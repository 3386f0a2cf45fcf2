import html
import json
import re
from pathlib import Path

import pytest

from tests.support import QUICK, lupi, rows, write

PNG = b"never decoded by a scan"
IDS = ["cat/1", "cat/2", "dog/1", "dog/2"]
CAPTIONS = {
    "cat/1": ["a café’s “pet”, 5 € worth", "asleep on a mat"],
    "cat/2": ["2 of them, 3 bowls, 4 toys and 5 fish"],
    "dog/1": ["it runs after a ball"],
}
YOLO = "0 0.5 0.5 0.2 0.2\n"


@pytest.fixture(autouse=True)
def pictures(scratch):
    for name in IDS:
        write(f"photos/{name}.png", PNG + name.encode())


def scan(*arguments, status=0):
    done = lupi("scan", "photos", "--paired", *arguments, "-o", "out", status=status)
    return done.stderr if status else done.stdout


def shown():
    """The captions on the contact sheet, in its order."""
    page = Path("out/contact-sheet.html").read_text()
    return [html.unescape(text) for text in re.findall("<blockquote>(.*?)</blockquote>", page)]


def all_captions():
    return [text for texts in CAPTIONS.values() for text in texts]


def write_captions(folder, encoding="utf-8", ending="\n"):
    for name in IDS:
        write(f"{folder}/{name}.txt", (ending.join(CAPTIONS.get(name, [" "])) + ending).encode(encoding))


@pytest.mark.parametrize("folder", ["captions", "photos"])
@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n\r\n")]
)
def test_text_files_are_twins_however_they_were_saved(folder, encoding, ending):
    write_captions(folder, encoding, ending)
    write(f"{folder}/README.txt", "These are pictures of pets.")
    text = scan(folder)
    assert "3 items (texts); recipe siglip2-base" in text and "pairs with 3 of 4" in text
    assert shown() == all_captions()


def lists():
    pairs = [(name, text) for name in IDS for text in CAPTIONS.get(name, [""])]
    records = [{"file_name": f"{name}.png", "text": CAPTIONS.get(name)} for name in IDS]
    return {
        "a.csv": "id,caption\n" + "".join(f'{name},"{text}"\n' for name, text in pairs),
        "b.tsv": "path\tlabel\tdescription\n" + "".join(f"photos/{n}.png\t{n[:3]}\t{t}\n" for n, t in pairs),
        "c.csv": "id;file;what I saw\n" + "".join(f"{i};{n}.png;{t or 'NA'}\n" for i, (n, t) in enumerate(pairs)),
        "d.jsonl": "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records),
    }


@pytest.mark.parametrize("name", lists())
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_list_gives_the_same_captions(name, encoding):
    assert "pairs with 3 of 4" in scan(write(name, lists()[name].encode(encoding)))
    assert shown() == all_captions()


def test_a_hugging_face_folder_gives_its_captions():
    scan(write("photos/metadata.jsonl", lists()["d.jsonl"]))
    assert shown() == all_captions()
    assert "all blank" in scan(write("blank.csv", "id,caption\ncat/1,\n"), status=1)


def test_annotations_and_notes_are_not_captions():
    for name in IDS:
        write(f"labels/{name}.txt", YOLO)
        write(f"joints/{name}.txt", "1 2 3\n4 5 7\n" * 10)
    write("labels/notes.txt", "Drawn in May.")
    write("joints/notes.txt", "Recorded in May.")
    assert "(boxes)" in scan("labels")
    assert "(skeletons)" in scan("joints")
    assert "holds numbers" in scan("labels/cat", "--privileged-media", "texts", status=1)


def test_a_doubt_names_the_flag_that_settles_it():
    write_captions("photos")
    write_captions("drawings")
    for name in IDS:
        write(f"drawings/{name}.png", PNG)
    assert "--privileged-media texts" in scan("drawings", status=1)
    assert "(texts)" in scan("drawings", "--privileged-media", "texts")

    write("drawings.csv", "path,description\n" + "".join(f"drawings/{name}.png,in ink\n" for name in IDS))
    assert "--privileged-media texts" in scan("drawings.csv", status=1)

    write("photos/boxes.csv", "filename,xmin,ymin,xmax,ymax\ncat/1.png,0,0,8,8\n")
    assert "--privileged-media texts" in scan("photos", status=1)

    write("two.csv", "id,seen,heard\ncat/1,it is asleep,it purrs a lot\n")
    assert "'seen', 'heard'" in scan("two.csv", status=1)


def test_a_list_of_captions_and_numbers_says_how_to_get_the_rest():
    cells = "".join(f"{name},{name[:3]},one of {i} pets,{i * i + 0.5}\n" for i, name in enumerate(IDS))
    text = scan(write("both.csv", "id,label,caption,weight\n" + cells))
    assert "(texts)" in text and "not used: 'weight'; --privileged-media table" in text
    assert "(table)" in scan("both.csv", "--privileged-media", "table")

    text = scan(write("notes.csv", "id,label,description,weight\n" + cells))
    assert "(table)" in text and "'description'; --privileged-media texts" in text

    each = "".join(f'[[privileged]]\npaired = "both.csv"\nmedia = "{media}"\n' for media in ("texts", "table"))
    text = lupi("scan", write("both.toml", 'main = "photos"\n' + each)).stdout
    assert "(texts)" in text and "(table)" in text


def test_long_texts_are_cut_and_other_scripts_are_not_guessed():
    write("captions/cat/1.txt", "a" + "é" * 600)
    write("captions/cat/2.txt", "a line\n" * 103)
    text = scan("captions")
    assert shown()[0] == "a" + "é" * 499
    assert "1000 bytes: 1 caption" in text and "100 for an item: 3 captions" in text

    russian = write("russian.csv", "id,caption\ncat/1,кошка спит\n".encode("cp1251"))
    assert "UTF-8" in scan(russian, status=1)


def test_equal_captions_tie_nothing(drawn):
    ids = [str(path.relative_to(drawn / "photos")) for path in sorted((drawn / "photos").rglob("*.*"))]
    # The tokenizer ignores case, so these are different texts with the same features.
    spellings = ["".join(c.upper() if i >> at & 1 else c for at, c in enumerate("photo")) for i in range(16)]
    write("same.csv", "path,caption\n" + "".join(f"{name},{spellings[i % 16]}\n" for i, name in enumerate(ids)))
    options = (drawn / "photos", "--features", QUICK, "--methods", "svm", "--repeats", 1)
    lupi("evaluate", *options, "-o", "alone")
    lupi("evaluate", *options, "--paired", "same.csv", "-o", "paired")
    assert rows(Path("paired/splits.csv")) == rows(Path("alone/splits.csv"))


def test_texts_can_be_the_main_source():
    for label, nouns in {"fruit": "apple pear banana plum", "vehicle": "car bus truck van"}.items():
        for noun in nouns.split():
            write(f"texts/{label}/{noun}.txt", f"a photo of a {noun}")
    lupi("train", "texts", "--methods", "svm", "--repeats", 0, "-o", "model")
    write("new.csv", "id,text\na,a photo of a peach\nb,a photo of a lorry\n")
    assert [row["label"] for row in rows(lupi("predict", "model/model.lupi", "new.csv").stdout)] == [
        "fruit",
        "vehicle",
    ]
