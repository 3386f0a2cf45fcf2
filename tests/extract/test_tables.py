import numpy as np
import pytest
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from tests.support import QUICK, blobs, features, lupi, results, rows, write, write_table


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


def test_exports_agree(drawn):
    expected = features(drawn / "photos", "--features", QUICK)
    for name in ("out.csv", "out.libsvm"):
        lupi("extract", drawn / "photos", "--features", QUICK, "--export", name)
    again = features("out.csv")
    assert list(again) == sorted(expected) and all(np.array_equal(again[id], expected[id]) for id in expected)
    assert load_svmlight_file("out.libsvm", dtype="f4")[0].toarray() == pytest.approx(
        np.stack(list(expected.values()))
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label,a\nx,p,1\ny,q,NaN\n", "line 3, column 3 'a'"),
        ("id,label,a\nx,p,1\ny,q,\n", "line 3, column 3 'a'"),
        ("id,label,a\nx,p,1\nx,q,2\n", "same id, 'x'"),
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


def test_group_is_an_attribute_in_a_table_of_classes():
    write("traits.csv", "class,furry,group,big\ncat,1,0,0\nelephant,0,1,1\n")
    assert features("traits.csv")["2"].tolist() == [0, 1, 1]


def test_a_row_of_totals_is_not_a_sample():
    write("summed.csv", "id,label,x\na,cat,1\nb,dog,2\nTotal,,3\n")
    assert "line 4 looks like a row of totals" in lupi("extract", "summed.csv", status=1).stderr
    write("brands.csv", "label,x\ntotal,1\nshell,2\ntotal,3\n")
    assert len(features("brands.csv")) == 3
