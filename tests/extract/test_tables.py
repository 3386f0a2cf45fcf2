import io
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

from tests.support import blobs, features, lupi, results, rows, write, write_table


def test_every_format_of_table_gives_the_same_results():
    x, labels = blobs(0, per_class=10)
    x = x.astype("f4")
    body = "".join(f"{label},{','.join(map(str, row))}\n" for label, row in zip(labels, x, strict=True))
    write("plain.csv", "label," + ",".join("abcdefgh") + "\n" + body)
    write(
        "excel.csv",
        "\ufeffSheet 1;;\r\n\r\nLabel;" + ";".join("abcdefgh") + "\r\n" + body.replace(",", ";").replace(".", ","),
    )
    np.savez_compressed("arrays.npz", X=np.asfortranarray(x, dtype="f8"), y=labels)
    scipy.io.savemat("dense.mat", {"features": x.T, "labels": np.array(list(map(str, labels)), dtype=object)})
    scipy.io.savemat(
        "sparse.mat", {"fea": scipy.sparse.csc_matrix(x.astype("f8")), "gnd": labels}, do_compression=True
    )
    dump_svmlight_file(x, labels, "rows.libsvm", zero_based=False)
    found = []
    for name in ["plain.csv", "excel.csv", "arrays.npz", "dense.mat", "sparse.mat", "rows.libsvm"]:
        assert np.array_equal(np.stack(list(features(name).values())), x), name
        lupi("evaluate", name, "--methods", "svm", "--repeats", 2, "-o", "out")
        found.append(results("out"))
    assert all(one == found[0] for one in found)
    np.save("bare.npy", x)
    assert np.array_equal(np.stack(list(features("bare.npy").values())), x)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label,a\nx,p,1\ny,q,NaN\n", "line 3, column 3 'a'"),
        ("id,label,a\nx,p,1\ny,q,\n", "line 3, column 3 'a'"),
        ("id,label,a\nx,p,1\nx,q,2\n", "same id, 'x'"),
        ("id,label,a,b\nx,p,1,2\ny,q,two,3\nz,p,3,1\n", "line 3, column 3 'a': 'two' is not a number"),
        ("id,label,a,b\nx,p,10%,2\ny,q,20%,3\n", "line 2, column 3 'a': '10%' is not a number"),
        ("id,label,a,b\nx,p,5 kg,2\ny,q,7 kg,3\n", "without units"),
        ("r1,cat,0.5,2\nr2,dog,0.7,3\n", "has no header"),
        ("label,notes\np,seen\nq,unseen\n", "no feature columns"),
        ("label,a,split\np,1,0\nq,5,1\n", "the split '0' is not"),
        ("id,label,a\nt#1,p,1\nt#2,q,5\n", "different labels, 'p' and 'q'; if each row is an item, give"),
        ("id;label;a\nx;p;1,234\ny;q;7\n", "ambiguous"),
        ("id,label,a\nx,café,1\n".encode("latin-1"), "line 2: the encoding is not UTF-8"),
        ("id,label,a\nx,p,1\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_table_is_an_error_that_names_the_place(text, message):
    assert message in lupi("run", write("t.csv", text), status=1).stderr


def test_no_pickle_is_loaded_and_no_truncated_array():
    np.savez("pickled.npz", features=np.ones((2, 2)), labels=np.array(["a", None], dtype=object))
    assert "pickled" in lupi("scan", "pickled.npz", status=1).stderr
    np.save("whole.npy", np.ones((9, 9)))
    scipy.io.savemat("whole.mat", {"features": np.ones((9, 9))})
    write_table("whole.npz", np.ones((9, 9)), range(9))
    for extension in ("npy", "mat", "npz"):
        with open(f"whole.{extension}", "rb") as whole:  # noqa: PTH123
            lupi("scan", write(f"cut.{extension}", whole.read()[:-40]), status=1)


def test_predict_goes_by_the_names_of_columns():
    write("train.csv", "label,a,b\n" + "".join(f"left,{i + 9},{i}\nright,{i},{i + 9}\n" for i in range(5)))
    lupi("train", "train.csv", "-o", "out")
    assert rows(lupi("predict", "out/model.lupi", write("new.csv", "id,B,A\nx,0,9\n")).stdout)[0]["label"] == "left"
    assert "'b'" in lupi("predict", "out/model.lupi", write("new.csv", "id,a,c\nx,0,9\n"), status=1).stderr


def test_group_is_an_attribute_only_in_a_privileged_table_of_classes():
    write("traits.csv", "class,furry,group,big\n0,1,0,0\n1,0,1,1\n2,1,1,0\n")
    write("renamed.csv", "class,furry,herd,big\n0,1,0,0\n1,0,1,1\n2,1,1,0\n")
    write_table("main.npz", *blobs(0, per_class=10))
    for name in ("traits", "renamed"):
        lupi("train", "main.npz", "--unpaired", f"{name}.csv", "--methods", "svm-plus", "--repeats", 0, "-o", name)
    assert rows(Path("traits/predictions.csv")) == rows(Path("renamed/predictions.csv"))
    assert features("traits.csv")["2"].tolist() == [0, 1]

    write("gap.csv", "class,furry,group\n0,1,0\n1,0,\n2,1,1\n")
    assert "line 3, column 3 'group'" in lupi("scan", "main.npz", "--unpaired", "gap.csv", status=1).stderr


def test_given_scores_are_the_predictions_and_their_ids_match_by_value():
    x, labels = blobs(0, per_class=4)
    ids = [f"0{2**62 + i}" for i in range(12)]
    write_table("t.npz", x, labels, ids)
    splits = pd.DataFrame(
        {"id": ids, "task": ["multiclass", "Multiclass"] * 6, "role": ["train"] * 9 + ["test"] * 3}
    )
    splits.to_csv("splits.csv", index=False)
    pd.DataFrame({"id": map(int, ids), "label": labels, "prediction": 0}).to_csv("scores.csv", index=False)
    lupi(
        "evaluate",
        "t.npz",
        "--splits",
        "splits.csv",
        "--scores",
        "zero=scores.csv",
        "--methods",
        "svm",
        "-o",
        "out",
    )
    assert float(results("out")[-1]["accuracy"]) == pytest.approx(1 / 3, abs=1e-4)


def test_a_row_of_totals_is_not_a_sample():
    write("summed.csv", "id,label,x\na,cat,1\nb,dog,2\nTotal,,3\n")
    assert "line 4 looks like a row of totals" in lupi("extract", "summed.csv", status=1).stderr
    write("brands.csv", "label,x\ntotal,1\nshell,2\ntotal,3\n")
    assert len(features("brands.csv")) == 3


def matrix(source, *arguments):
    return np.stack(list(features(source, *arguments).values()))


def exported(member):
    with np.load("features.npz") as saved:
        return saved[member].tolist()


def frame(seed=0, per_class=10):
    """Three features, and rows in the order of their classes."""
    x, labels = blobs(seed, per_class=per_class, width=3)
    table = pd.DataFrame(x.astype("f4"), columns=list("abc")).assign(label=np.array(["cat", "dog", "fox"])[labels])
    return table.sort_values("label", kind="stable", ignore_index=True)


def predicted(source, model="out/model.lupi"):
    return rows(lupi("predict", model, source).stdout)


def train(source, *arguments):
    return lupi("train", source, *arguments, "--methods", "svm", "--repeats", 0, "-o", "out")


CODES = np.repeat([0, 1, 2], 10)
SHUFFLED = np.random.default_rng(0).permutation(30)


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ({"Unnamed: 0": SHUFFLED * 7}, "row numbers"),
        ({"": np.arange(30) * 9}, "row numbers"),
        ({"specimen": np.arange(30) + 100}, "row numbers"),
        ({"specimen": SHUFFLED}, "row numbers"),
        ({"specimen": np.arange(30) % 10}, "row numbers"),
        ({"specimen": np.sort(np.random.default_rng(0).permutation(60)[:30])}, "row numbers"),
        ({"sample_id": np.arange(30) + 10**12}, "row numbers or ids"),
        ({"target": CODES}, "copies of the label"),
        ({"price": np.array([2.5, -1, 40])[CODES]}, "copies of the label"),
        ({f"is_{c}": c == CODES for c in range(3)}, "copies of the label"),
        ({f"is_{c}": 1 * (c == CODES) for c in (1, 2)}, "copies of the label"),
        ({"notes": ["seen twice", "", "3", "blurred", "a, b"] * 6}, "text"),
        ({"taken": ["2024-01-02"] * 30}, "text"),
        ({"remarks": [""] * 30}, "empty"),
    ],
)
def test_row_numbers_text_and_copies_of_the_label_are_no_features(extra, reason):
    table = frame()
    pd.concat([table[["label", "a"]], pd.DataFrame(extra), table[["b", "c"]]], axis=1).to_csv("t.csv", index=False)
    assert np.array_equal(matrix("t.csv"), table[list("abc")])
    assert f"left out of the features, being {reason}" in lupi("scan", "t.csv").stdout


@pytest.mark.parametrize("values", [CODES * 10 + np.linspace(0, 1, 30), 1 * (CODES == 1), SHUFFLED // 2])
def test_a_real_feature_is_kept_though_it_separates_the_classes(values):
    frame().assign(real=values).to_csv("t.csv", index=False)
    assert matrix("t.csv")[:, 3] == pytest.approx(values)


def test_a_copy_of_the_label_may_be_blank_where_the_label_is():
    table = frame().assign(target=CODES.astype(float))
    table.loc[::4, ["label", "target"]] = None
    table.to_csv("t.csv", index=False, na_rep="NA")
    assert np.array_equal(matrix("t.csv"), table[list("abc")])
    assert exported("labels") == table.label.fillna("").tolist()
    assert "unlabelled: NA" in lupi("scan", "t.csv").stdout


def test_pandas_numbers_for_columns_are_no_row():
    x = blobs(0)[0].astype("f4")
    pd.DataFrame(x).to_csv("t.csv", index=False)
    assert np.array_equal(matrix("t.csv"), x)


def test_a_path_is_the_id_and_a_split_column_is_the_split():
    table = frame().assign(path=[f"far/{i:02}.jpg" for i in range(30)], split=["train", "Test"] * 15)
    table.rename(columns={"path": "file_path"}).to_csv("t.csv", index=False)
    lupi("evaluate", "t.csv", "--media", "table", "--methods", "svm", "-o", "out")
    assert [row["id"] for row in rows(Path("out/splits.csv")) if row["role"] == "test"] == list(table.path[1::2])


def test_a_test_table_goes_by_the_names_of_columns():
    frame().rename(columns={"a": "café"}).to_csv("t.csv", index=False)
    test = frame(1).assign(c=np.arange(30))  # Here a feature happens to count the rows.
    test.rename(columns={"a": "café"}).to_csv("same.csv", index=False)
    shuffled = test[["c", "label", "b", "a"]].assign(more=test.a**2)
    shuffled.rename(columns={"a": unicodedata.normalize("NFD", "Café")}).to_csv("other.csv", index=False)
    for name in ("same.csv", "other.csv"):
        found = features("t.csv", "--test", name)
        assert np.array_equal([row for id, row in found.items() if id.startswith("test/")], test[list("abc")])

    test.rename(columns={"a": "d"}).to_csv("renamed.csv", index=False)
    assert "lacks the column 'café'" in lupi("scan", "t.csv", "--test", "renamed.csv", status=1).stderr
    lupi("scan", "t.csv", "--test", "renamed.csv", "--features", "table:match=position")


def test_predict_keeps_every_column_that_the_model_has():
    frame().to_csv("t.csv", index=False)
    train("t.csv")
    new = frame(1).assign(a=np.arange(30), b=CODES)
    new.to_csv("all.csv", index=False)
    new[:1].to_csv("one.csv", index=False)
    new.sample(frac=1, random_state=0)[:7].assign(id=list("abcdefg")).to_csv("few.csv", index_label="Unnamed: 0")
    scores = [row["score"] for row in predicted("all.csv")]
    assert predicted("one.csv")[0]["score"] == scores[0]
    assert [row["score"] for row in predicted("few.csv")] == [scores[i] for i in pd.read_csv("few.csv").iloc[:, 0]]


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_columns_that_are_not_mentioned_are_zero(zero_based):
    x, labels = blobs(0, per_class=10, width=5)
    test = blobs(1, per_class=10, width=5)[0].astype("f4") * [0, 1, 1, 1, 0]
    dump_svmlight_file(x, labels, "train.libsvm", zero_based=zero_based)
    dump_svmlight_file(test, labels, "test.libsvm", zero_based=zero_based)
    assert matrix("train.libsvm", "--test", "test.libsvm")[30:] == pytest.approx(test)
    np.save("test.npy", test)
    train("train.libsvm")
    assert predicted("test.libsvm") == predicted("test.npy")


def test_an_array_loses_the_same_columns_at_predict():
    x, labels = blobs(0)
    write_table("plain.npz", x, labels)
    write_table("leaky.npz", np.column_stack([np.arange(len(x)), x, labels]), labels)
    np.save("plain.npy", x[:2])
    np.save("leaky.npy", np.column_stack([[0, 1], x[:2], [0, 0]]))
    train("plain.npz")
    expected = predicted("plain.npy")
    train("leaky.npz")
    assert predicted("leaky.npy") == expected


def test_labels_of_rows_to_predict_need_not_agree():
    frame().to_csv("t.csv", index=False)
    train("t.csv")
    frame(1).assign(id=[f"ticket#{i}" for i in range(30)], split=3).to_csv("new.csv", index=False)
    assert len(predicted("new.csv")) == 30


def is_same_space(main, other, *arguments):
    said = lupi("scan", main, "--unpaired", other, *arguments).stdout
    return "the same features as the main" in said


def test_unpaired_tables_are_the_same_features_by_name():
    frame().to_csv("t.csv", index=False)
    other = frame(1)
    other.to_csv("same.csv", index=False)
    other[["c", "label", "a", "b"]].to_csv("shuffled.csv", index=False)
    other.rename(columns={"a": "d"}).to_csv("renamed.csv", index=False)
    other.assign(d=other.a**2).to_csv("wider.csv", index=False)
    for name in ("same", "shuffled"):
        options = ("--methods", "domain-transfer", "--repeats", 0, "-o", name)
        lupi("train", "t.csv", "--unpaired", f"{name}.csv", *options)
    assert rows(Path("same/predictions.csv")) == rows(Path("shuffled/predictions.csv"))

    assert is_same_space("t.csv", "shuffled.csv")
    assert not is_same_space("t.csv", "renamed.csv")
    assert not is_same_space("t.csv", "wider.csv")
    assert is_same_space("t.csv", "renamed.csv", "--privileged-features", "table:match=position")
    assert not is_same_space("t.csv", "same.csv", "--privileged-features", "table:match=none")


def test_one_width_does_not_make_two_arrays_the_same_features():
    offsets = np.random.default_rng(0).uniform(0, 5, 40)
    x, labels = blobs(0, width=40)
    other = blobs(1, width=40)[0] + offsets
    write_table("main.npz", x + offsets, labels)
    assert is_same_space("main.npz", write_table("same.npz", other, labels))
    assert not is_same_space("main.npz", write_table("reversed.npz", other[:, ::-1], labels))
    assert is_same_space("main.npz", "reversed.npz", "--privileged-features", "table:match=position")


@pytest.mark.parametrize("pattern", ["ticket#{}", "ticket#{:03}"])
def test_predict_gives_a_row_for_each_numbered_ticket(pattern):
    frame().to_csv("t.csv", index=False)
    train("t.csv")
    ids = [pattern.format(i) for i in range(600)]
    frame(1, per_class=200).drop(columns="label").assign(id=ids).to_csv("new.csv", index=False)
    assert [row["id"] for row in predicted("new.csv")] == sorted(ids)


def test_rows_are_the_samples_of_one_item():
    table = frame().assign(id=[f"cup{i // 5}#{i % 5:02}" for i in range(30)])
    table.sample(frac=1, random_state=0).to_csv("t.csv", index=False)
    assert "30 rows make 6 items" in train("t.csv").stderr
    assert [row["id"] for row in predicted("t.csv")] == [f"cup{i}" for i in range(6)]
    train("t.csv", "--features", "table:rows=items")
    assert [row["id"] for row in predicted("t.csv")] == list(table.id)


def test_arrays_as_other_tools_save_them():
    x, labels = blobs(0, per_class=10)
    x = np.where(x > 0, x, 0).astype("f4")
    cells = np.empty((30, 1), dtype=object)
    cells[:, 0] = labels.astype(float)
    scipy.io.savemat("cells.mat", {"X": x, "labels": cells})
    scipy.io.savemat("struct.mat", {"data": {"X": x, "y": labels, "about": {"year": 2001}}})
    np.savez("bunch.npz", data=x, target=2 - labels, target_names=["2", "1", "0"])
    np.savez("extra.npz", X=x.astype(">f8"), y=labels.astype(">U3"), about={"year": 2001})
    for name in ["cells.mat", "struct.mat", "bunch.npz", "extra.npz"]:
        assert np.array_equal(matrix(name), x), name
        assert exported("labels") == list(map(str, labels)), name

    np.save(whole := io.BytesIO(), x)
    write("python2.npy", whole.getvalue().replace(b"(30, 8), }  ", b"(30L, 8L), }"))
    for kind in ("csr", "csc", "coo"):
        scipy.sparse.save_npz(kind, scipy.sparse.coo_array(x).asformat(kind))
    for name in ["python2.npy", "csr.npz", "csc.npz", "coo.npz"]:
        assert np.array_equal(matrix(name), x), name

    scipy.sparse.save_npz("bsr", scipy.sparse.bsr_array(x))
    assert ".tocsr()" in lupi("scan", "bsr.npz", status=1).stderr
    cells[0, 0] = np.ones(2)
    scipy.io.savemat("lists.mat", {"X": x, "labels": cells})
    assert "'labels' has cells" in lupi("scan", "lists.mat", status=1).stderr


def test_big_ids_are_exact():
    x, labels = blobs(0, per_class=2)
    arrays = {"X": x, "y": labels, "ids": np.arange(6) + 2**62}
    np.savez("t.npz", **arrays)
    scipy.io.savemat("t.mat", arrays)
    for name in ("t.npz", "t.mat"):
        assert list(features(name)) == list(map(str, arrays["ids"]))
