from pathlib import Path

import numpy as np
import pytest

from tests.support import blobs, lupi, results, rows, summary, write_table


def evaluate(*arguments):
    lupi("evaluate", "main.npz", *arguments, "--methods", "svm,auto", "-o", "out")
    return summary("out")


@pytest.mark.parametrize("twins", ["noise", "copy", "noise, with a fixed test set"])
def test_useless_twins_seldom_seem_to_help(twins):
    verdicts = []
    for seed in range(100):
        x, labels = blobs(seed, gap=1.5)
        write_table("main.npz", x, labels)
        write_table(
            "twins.npz", x if twins == "copy" else np.random.default_rng([seed, 1]).normal(size=x.shape), labels
        )
        fixed = ("--test", write_table("test.npz", *blobs(seed + 1000, gap=1.5))) if "fixed" in twins else ()
        verdicts.append(
            evaluate("--paired", "twins.npz", "--train-per-class", 4, "--seed", seed, *fixed)["verdict"]
        )
    assert verdicts.count("helps") <= 5


def test_telling_twins_help_and_the_saved_model_keeps_the_gain():
    x, labels = blobs(0, per_class=150, width=40, gap=2.2)
    write_table("main.npz", x, labels)
    write_table("twins.npz", blobs(1, per_class=150, gap=5)[0], labels)
    assert evaluate("--paired", "twins.npz", "--train-per-class", 3)["verdict"] == "helps"

    write_table("few.npz", x, [label if i < 9 else "" for i, label in enumerate(labels)])
    new, truth = blobs(2, per_class=300, width=40, gap=2.2)
    write_table("new.npz", new, truth)
    accuracy = {}
    for method in ("svm", "auto"):
        lupi("train", "few.npz", "--paired", "twins.npz", "--methods", method, "--repeats", 0, "-o", method)
        predicted = rows(lupi("predict", f"{method}/model.lupi", "new.npz").stdout)
        accuracy[method] = np.mean([row["label"] for row in predicted] == truth.astype(str))
    assert accuracy["auto"] > accuracy["svm"] + 0.1
    assert np.mean([float(row["score"]) for row in predicted]) == pytest.approx(accuracy["auto"], abs=0.15)


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_unpaired_copies_of_the_test_items_gain_nothing(noise):
    x, labels = blobs(0, width=100, gap=1)
    tested, truth = blobs(1, width=100, gap=1)
    write_table("main.npz", x, labels)
    write_table("test.npz", tested, truth)
    write_table("copies.npz", tested + noise * np.random.default_rng(0).normal(size=tested.shape), truth)
    methods = evaluate("--test", "test.npz", "--unpaired", "copies.npz")["methods"]
    assert methods["auto"]["accuracy"] == methods["auto/main-only"]["accuracy"]


def test_the_labels_and_twins_of_test_items_change_no_model():
    x, labels = blobs(0, per_class=15)
    twins = blobs(1, per_class=15)[0]
    write_table("main.npz", x, labels)
    write_table("twins.npz", twins, labels)
    lupi("evaluate", "main.npz", "--repeats", 1, "--train-per-class", 5, "-o", "split")
    tested = [int(row["id"][1:]) for row in rows(Path("split/splits.csv")) if row["role"] == "test"]
    methods = "svm,svm-mmd,lmibpi,svm-plus,rank-transfer,svm-2k-lupi,kcca-lupi,lir,svm-combined,distill,auto"
    options = ("--paired", "twins.npz", "--splits", "split/splits.csv", "--methods", methods)
    lupi("evaluate", "main.npz", *options, "-o", "before")

    # Under the three rotations of the test labels, an unchanged model is right on each item exactly once.
    total = np.array([float(row["accuracy"]) for row in results("before")])
    for _ in range(2):
        labels[tested] = (labels[tested] + 1) % 3
        twins[tested] *= -3
        write_table("main.npz", x, labels)
        write_table("twins.npz", twins, labels)
        lupi("evaluate", "main.npz", *options, "-o", "after")
        assert [row["settings"] for row in results("after")] == [row["settings"] for row in results("before")]
        total += [float(row["accuracy"]) for row in results("after")]
    assert total == pytest.approx(1, abs=1e-5)


def test_the_real_tables_gain_from_their_twins(data):
    for main, twins, labels, gain in [
        ("digits-zer.csv", "digits-fac.csv", 5, 0.08),
        ("wikipedia-image.npz", "wikipedia-text.npz", 10, 0.06),
    ]:
        options = ("--paired", data / "tables" / twins, "--train-per-class", labels, "--methods", "svm,auto")
        lupi("evaluate", data / "tables" / main, *options, "-o", "out")
        assert summary("out")["methods"]["auto"]["gain"] >= gain
