"""The convex methods against CVXOPT and LIBSVM, each posed afresh from its definition."""

import cvxopt
import numpy as np
import pytest
import scipy.linalg
from sklearn.svm import SVC

from tests.support import probe


class Programme:
    """Minimises over v = (w, b, w*, b*) and one slack for each hinge."""

    def __init__(self, x, twins, penalties):
        d, e = x.shape[1], twins.shape[1]
        self.f = np.hstack([x, np.ones((len(x), 1)), np.zeros((len(x), e + 1))])
        self.g = np.hstack([np.zeros((len(twins), d + 1)), twins, np.ones((len(twins), 1))])
        self.curvature = np.r_[np.full(d, penalties[0]), 0, np.full(e, penalties[1]), 0]
        self.linear = np.zeros(d + e + 2)
        self.constant = 0.0
        self.hinges = []
        self.bounds = []

    def hinge(self, costs, margins, rows):
        self.hinges += zip(*np.broadcast_arrays(costs, margins, rows[:, 0])[:2], rows, strict=True)

    def at_least(self, margin, rows):
        self.bounds += [(margin, row) for row in rows]

    def solve(self):
        k = len(self.hinges)
        rows = [np.r_[row, np.eye(k)[i]] for i, (_, _, row) in enumerate(self.hinges)]
        rows += [np.r_[0 * self.linear, unit] for unit in np.eye(k)]
        rows += [np.r_[row, np.zeros(k)] for _, row in self.bounds]
        least = [margin for _, margin, _ in self.hinges] + [0] * k + [margin for margin, _ in self.bounds]
        parts = (
            np.diag(np.r_[self.curvature, np.zeros(k)] + 1e-13),
            np.r_[self.linear, [cost for cost, _, _ in self.hinges]],
            -np.array(rows),
            -np.array(least, dtype=float),
        )
        options = {"show_progress": False, "abstol": 1e-11, "reltol": 1e-9}
        return cvxopt.solvers.qp(*map(cvxopt.matrix, parts), options=options)["primal objective"] + self.constant


def pose(method, x, twins, y, cost, second, teacher, source):
    n, m = len(x), len(twins)
    costs = cost * n / 2 / np.where(y > 0, (y > 0).sum(), (y < 0).sum())
    if method == "dsvm-plus":
        twins = 1 - teacher[:m, None]
    doubled = method in ("svm-adaptive", "svm-plus", "dsvm-plus")
    p = Programme(x, twins, (2, 2 * second) if doubled else (1, 1))
    yf, yg = y[:, None] * p.f, y[:m, None] * p.g
    if method == "svm":
        p.hinge(costs, 1, yf)
    elif method == "svm-adaptive":
        p.linear[: len(source)] = -2 * source
        p.constant = source @ source
        p.hinge(costs / n, 1, yf)
    elif method in ("svm-plus", "dsvm-plus"):
        p.linear = costs[:m] @ p.g
        p.at_least(0, p.g)
        p.at_least(1, yf[:m] + p.g)
        p.hinge(costs[m:], 1, yf[m:])
    elif method == "margin-transfer":
        p.hinge(costs, np.r_[np.maximum(teacher[:m], 0.1), np.ones(n - m)], yf)
    elif method in ("svm-2k", "lir"):
        p.hinge(costs, 1, yf)
        p.hinge(costs[:m], 1, yg)
        gaps = [(-0.1, p.f[:m] - p.g), (-0.1, p.g - p.f[:m])] if method == "svm-2k" else [(0, yg - yf[:m])]
        for margin, gap in gaps:
            p.hinge(second * costs[:m] / cost, margin, gap)
    else:
        i, j = np.nonzero((y[:, None] > 0) & (y < 0))
        margins = teacher[i] - teacher[j] if method == "rank-transfer" else np.ones(len(i))
        p.hinge(cost, margins[margins > 0.1], (p.f[i] - p.f[j])[margins > 0.1])
    return p


def problem(kind, seed):
    rng = np.random.default_rng(seed)
    labels = (np.arange(18) == 0 if kind == "one sample in a class" else np.arange(18) % 3 == 0).astype(int)
    x = rng.normal(size=(18, 30 if kind == "wide" else 4))
    twins = rng.normal(size=(15, 3))
    x[:, 0] += labels * (12 if kind == "separable" else 1)
    if kind == "duplicate rows":
        x[1:6], twins[1:6] = x[0], twins[0]
    if kind == "constant columns":
        x[:, 1:3], twins[:, 0] = 2, -1
    return {
        "x": x,
        "twins": twins,
        "labels": labels,
        "C": 10 ** rng.uniform(-2, 2),
        "second": 10 ** rng.uniform(-1, 1),
        "teacher": rng.normal(size=18) + labels,
        "source": rng.normal(size=x.shape[1]),
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "kind", ["plain", "wide", "duplicate rows", "constant columns", "separable", "one sample in a class"]
)
def test_each_convex_method_matches_cvxopt(kind, seed):
    p = problem(kind, seed)
    for method, objective in probe("hinge", **p).items():
        posed = pose(
            method, p["x"], p["twins"], 2.0 * p["labels"] - 1, p["C"], p["second"], p["teacher"], p["source"]
        )
        assert objective == pytest.approx(posed.solve(), rel=1e-5, abs=1e-9), method


@pytest.mark.parametrize("kind", ["plain", "wide", "separable"])
def test_svm_matches_libsvm(kind):
    p = problem(kind, 7)
    peer = SVC(kernel="linear", C=p["C"], class_weight="balanced", tol=1e-9).fit(p["x"], p["labels"])
    dual = np.abs(peer.dual_coef_).sum() - (peer.coef_**2).sum() / 2
    assert probe("hinge", **p)["svm"] == pytest.approx(dual, rel=1e-5)


def test_kcca_gives_the_variates_of_the_generalised_eigenproblem():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 4))
    twins = x @ rng.normal(size=(4, 6)) + rng.normal(size=(30, 6))
    a, b = (view - view.mean(0) for view in (x, twins))
    spread = np.linalg.norm(a) / np.sqrt(30)
    a, b = a / np.linalg.norm(a), b / np.linalg.norm(b)
    explained = a.T @ b @ np.linalg.solve(b.T @ b + 0.01 * np.eye(6), b.T @ a)
    squares, directions = scipy.linalg.eigh(explained, a.T @ a + 0.01 * np.eye(4))
    expected = directions * squares @ directions.T / spread**2
    assert np.reshape(probe("kcca", x=x, twins=twins, ridge=0.01), (4, 4)) == pytest.approx(expected, abs=1e-8)
