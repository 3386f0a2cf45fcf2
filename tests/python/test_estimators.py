import json
import pickle
import re
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import lupi as package
from lupi import Auto, Distill, DomainTransfer, Svm, Svm2k, SvmCombined, SvmMmd, SvmPlus, Unpaired, _core
from tests.support import QUICK, ROOT, blobs, lupi, rows, write_table

ESTIMATORS = {getattr(package, name)._method: getattr(package, name) for name in package._estimators.__all__}


# With every row labelled, or with privileged data that earns no trust, these come down to a plain ridge classifier.
# Each has the settings that show how much more it learned from.
STUDENTS = {
    "self-train": ["unlabelled"],
    "distill": ["unlabelled", "twins"],
    "domain-transfer": ["unlabelled", "source"],
    "auto": ["unlabelled", "twins"],
}


class WithAllItNeeds:
    """scikit-learn's checks pass only labelled rows. Once those are validated, this adds what the method is for."""

    def _problem(self, x, class_numbers, groups, X_priv, y_priv):
        if self._method not in STUDENTS:
            return super()._problem(x, class_numbers, groups, x if self._needs_privileged else None, None)

        rng = np.random.default_rng(0)
        nearby = (x + 0.1 * x.std(axis=0) * rng.normal(size=x.shape)).astype(np.float32)
        if self._method == "domain-transfer":
            X_priv = Unpaired(nearby, self.classes_[class_numbers])
        elif self._method != "self-train":
            revealing = np.eye(len(self.classes_))[np.tile(class_numbers, 2)]
            X_priv = revealing + 0.1 * rng.normal(size=revealing.shape)
        unlabelled = np.full(len(x), -1)
        return super()._problem(np.vstack([x, nearby]), np.append(class_numbers, unlabelled), None, X_priv, None)

    def fit(self, X, y):
        super().fit(X, y)
        type(self).fitted_settings.append(self.settings_)
        return self

    def _scores(self, X, X_priv):
        return super()._scores(X, X)  # The upper bounds read twins here too.


def with_all_it_needs(estimator):
    attributes = {"__module__": __name__, "fitted_settings": []}
    made = type(f"{estimator.__name__}WithAllItNeeds", (WithAllItNeeds, estimator), attributes)
    globals()[made.__name__] = made  # For pickle.
    return made


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ESTIMATORS)
def test_scikit_learns_own_checks(method):
    estimator = with_all_it_needs(ESTIMATORS[method])
    check_estimator(estimator(folds=1) if estimator._needs_privileged else estimator())

    # A few of the checks fit random labels, from which a student rightly takes nothing.
    for setting in STUDENTS.get(method, []):
        used = [float(settings[setting]) > 0 for settings in estimator.fitted_settings]
        assert np.mean(used) > 0.75, setting


@pytest.mark.parametrize("method", [name for name in ESTIMATORS if ESTIMATORS[name]._needs_privileged] + ["auto"])
def test_a_privileged_method_reads_its_privileged_data(method):
    (x, classes), informative = blobs(0, gap=1.5), blobs(1, gap=4)[0]
    y = np.where(np.arange(len(x)) < 45, classes, -1)

    def scores(privileged):
        given = Unpaired(privileged, classes) if method == "domain-transfer" else privileged
        return ESTIMATORS[method](folds=1).fit(x, y, given).decision_function(x, informative)

    assert np.array_equal(scores(informative), scores(informative))
    assert np.abs(scores(informative) - scores(blobs(2, gap=0)[0])).max() > 1e-3


@pytest.mark.parametrize("method", ESTIMATORS)
def test_only_plain_methods_and_auto_fit_without_privileged_data(method):
    x, y = blobs(0, per_class=10)
    if method in ("svm", "svm-rank", "lmibpi-lb", "self-train", "auto"):
        assert ESTIMATORS[method]().fit(x, y).score(x, y) > 0.7
        return
    with pytest.raises(ValueError, match="no X_priv"):
        ESTIMATORS[method]().fit(x, y)


def marked(labels, mark):
    """The labels, with all but the first 30 replaced."""
    return [*labels[:30].tolist(), *[mark] * (len(labels) - 30)]


@pytest.mark.parametrize("estimator", [Svm, SvmPlus, Auto])
@pytest.mark.parametrize(
    ("kind", "mark", "container"),
    [
        *[(int, mark, list) for mark in (-1, None, np.nan, "?")],
        *[(str, mark, np.array) for mark in ("", "NA", "nan", "?", "-1", None)],
        (float, -1, np.array),
        (float, np.nan, np.array),
        (int, None, np.array),
        (str, np.nan, pd.Series),
        (str, -1, pd.Series),
        (str, None, pd.Categorical),
        (str, pd.NA, lambda labels: pd.Series(labels, dtype="string")),
        (int, pd.NA, lambda labels: pd.Series(labels, dtype="Int64")),
    ],
)
def test_every_mark_of_a_missing_label_is_unlabelled(estimator, kind, mark, container):
    (x, classes), twins = blobs(0, per_class=20), blobs(1, per_class=20)[0]
    y = container(marked(classes.astype(kind), mark))
    model = estimator(folds=1).fit(x, y, twins)
    expected = estimator(folds=1).fit(x, marked(classes.astype(str), ""), twins)
    assert model.classes_.tolist() == [kind(0), kind(1), kind(2)]
    assert np.array_equal(model.decision_function(x), expected.decision_function(x))
    assert model.score(x, y) == (model.predict(x[:30]) == classes[:30].astype(kind)).mean()


def test_minus_one_is_a_class_only_beside_one_alone():
    x, classes = blobs(0, gap=9)
    signs = Svm().fit(x, marked(np.where(classes == 0, -1, 1), None))
    assert signs.classes_.tolist() == [-1, 1]
    assert signs.score(x[::3], [-1] * 40) == 1
    assert Svm().fit(x, classes).score(x[:2], [-1, 1]) == 1


def test_unlabelled_rows_of_a_collection_are_left_out():
    (x, y), other = blobs(0), blobs(1)[0]
    holed = SvmMmd(folds=1).fit(x, y, other, marked(y, np.nan))
    assert np.array_equal(holed.predict_proba(x), SvmMmd(folds=1).fit(x, y, other[:30], y[:30]).predict_proba(x))


def assert_agrees(model, x, predictions):
    expected = rows(Path(predictions))
    assert list(model.predict(x)) == [row["label"] for row in expected]
    assert model.predict_proba(x).max(1) == pytest.approx([float(row["score"]) for row in expected], abs=2e-6)


@pytest.mark.parametrize(
    ("method", "role"),
    [(method, "paired") for method in ("svm", "svm-mmd", "lmibpi", "svm-plus", "distill", "auto")]
    + [(method, "unpaired") for method in ("svm-mmd", "domain-transfer", "auto")],
)
def test_the_numbers_are_the_command_lines(method, role):
    x, classes = blobs(0)
    x[3] = x[0]
    twins = blobs(1, gap=4)[0]
    labels = np.where(np.arange(len(x)) % 4 == 1, "", classes.astype(str))
    write_table("main.npz", x, labels)
    write_table("other.npz", twins[:100], classes[:100])
    lupi(
        "train", "main.npz", f"--{role}", "other.npz", "--methods", method, "--repeats", 0, "--seed", 3, "-o", "out"
    )
    twins[100:] = np.nan
    privileged = twins if role == "paired" else Unpaired(twins[:100], classes[:100].astype(str))
    model = ESTIMATORS[method](random_state=3).fit(x, labels, privileged)
    assert_agrees(model, x, "out/predictions.csv")


def test_exported_features_and_a_saved_model(photos):
    lupi("train", photos, "--features", QUICK, "--repeats", 0, "--export", "words.npz", "-o", "out")
    x, labels, ids = package.load_features("words.npz")
    assert list(ids) == [row["id"] for row in rows(Path("out/predictions.csv"))]
    assert_agrees(package.load_model("out/model.lupi"), x, "out/predictions.csv")
    assert_agrees(Auto().fit(x, labels), x, "out/predictions.csv")
    assert package.load_model(ROOT / "tests/fixtures/format-1/model.lupi").method_
    with pytest.raises(ValueError, match="not a safetensors file"):
        package.load_model("words.npz")


def test_a_saved_model_checks_the_names_of_columns():
    x, labels = blobs(0)
    table = pd.DataFrame(x, columns=list("abcdefgh"))
    table.assign(label=labels).to_csv("t.csv", index=False)
    lupi("train", "t.csv", "--repeats", 0, "-o", "out")
    model = package.load_model("out/model.lupi")
    assert_agrees(model, table, "out/predictions.csv")
    assert model.score(table, marked(labels.astype(str), "NA")) == model.score(table[:30], labels[:30].astype(str))
    with pytest.raises(ValueError, match="order"):
        model.predict(table[list("hgfedcba")])


@pytest.mark.parametrize("paired", [True, False])
def test_a_search_splits_twins_and_leaves_a_collection_whole(paired):
    (x, y), other = blobs(0), blobs(1, gap=4)[0]
    privileged = other if paired else Unpaired(other, y)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SvmMmd()), {"svmmmd__C": [10, 1000]}, cv=KFold(3), refit=False
    )
    search.fit(x, y, svmmmd__X_priv=privileged)
    for fold, (train, test) in enumerate(KFold(3).split(x)):
        by_hand = make_pipeline(StandardScaler(), SvmMmd(C=1000))
        by_hand.fit(x[train], y[train], svmmmd__X_priv=other[train] if paired else privileged)
        assert search.cv_results_[f"split{fold}_test_score"][1] == by_hand.score(x[test], y[test])


def test_twins_of_unlabelled_rows_help():
    (x, y), twins, (new_x, new_y) = blobs(0, 200, width=40), blobs(1, 200, gap=8)[0], blobs(2, 200, width=40)
    few = np.where(np.arange(len(y)) < 9, y, -1)
    assert Distill().fit(x, few, twins).score(new_x, new_y) > Svm().fit(x[:9], y[:9]).score(new_x, new_y) + 0.15


def test_an_upper_bound_reads_twins_and_survives_pickling():
    (x, y), twins = blobs(0, gap=0.5), blobs(1, gap=6)[0]
    model = pickle.loads(pickle.dumps(Svm2k().fit(x, y, twins)))
    assert (model.predict(x, twins) == y).mean() > 0.9
    with pytest.raises(ValueError, match="privileged view"):
        model.predict(x)


def test_mistakes_are_named():
    x, y = blobs(0)
    holed = x.copy()
    holed[0, 1] = np.nan
    for model, arguments, message in [
        (SvmPlus(), (x[:9],), "needs y_priv"),
        (SvmPlus(), (holed,), "whole"),
        (SvmPlus(), (x, y), "paired"),
        (Distill(), (x, y), "paired twins"),
        (Svm2k(), (np.where(np.arange(len(x))[:, None] == 0, np.nan, x),), "a twin for every labelled item"),
        (SvmCombined(), (x[:, :3],), "as wide as the main ones"),
        (DomainTransfer(), (x,), "an unpaired source"),
        (DomainTransfer(), (x[:, :3], y), "an unpaired source"),
        (SvmMmd(), (x, y + 9), "none of the classes"),
        (Svm(C=-1), (), "C is '-1'"),
        (Svm(kernel="rfb"), (), "rbf"),
        (Svm(kind="histogram"), (), "negative"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(x, y, *arguments)
    assert set(ESTIMATORS) == set(json.loads(_core.describe_methods()))


def test_other_threads_run_during_a_fit():
    x, y = blobs(0, per_class=400, width=100)
    worker = threading.Thread(target=SvmPlus(n_jobs=1).fit, args=(x, y, x[:, :20]))
    worker.start()
    turns = 0
    while worker.is_alive():
        turns += 1
        time.sleep(0.001)
    assert turns > 20


def test_the_manuals_example_runs():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    exec(code, names := {})
    assert names["model"].score(names["X"], names["y"]) > 0.8
