"""The learners' peers. Each prints the seconds that its work took, and a value to compare.

usage: python -m bench.peers.learners WORK INPUT.npz THREADS
"""

import json
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import scipy.optimize
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from bench.peers.falm import fit_lmibpi, fit_translation

Arrays = Mapping[str, Any]
Measured = tuple[float, float]


def timed(work: Callable[[], Any], times: int = 1) -> tuple[float, Any]:
    start = time.perf_counter()
    for _ in range(times):
        result = work()
    return (time.perf_counter() - start) / times, result


def select(estimator: Any, x: Any, labels: Any) -> float:
    folds = RepeatedStratifiedKFold(n_splits=3, n_repeats=5, random_state=0)
    return GridSearchCV(estimator, {"C": [1, 10, 100, 1000, 10000]}, cv=folds).fit(x, labels).best_score_


def linear_svc(data: Arrays) -> Measured:
    return timed(lambda: select(LinearSVC(), data["x"], data["labels"]), 3)


def gram_svc(data: Arrays) -> Measured:
    return timed(lambda: select(SVC(kernel="precomputed"), data["x"] @ data["x"].T, data["labels"]), 3)


def liblinear(data: Arrays) -> Measured:
    """LIBLINEAR penalises the bias like a weight; the data is centred, so that matters little."""
    x, y = data["x"].astype(float), 2.0 * data["labels"] - 1
    costs = data["costs"].astype(float)
    seconds, models = timed(
        lambda: [LinearSVC(C=c, loss="hinge", tol=0.03, max_iter=10**6).fit(x, y) for c in costs]
    )
    losses = [np.maximum(0, 1 - y * model.decision_function(x)).sum() for model in models]
    objectives = [
        (model.coef_**2).sum() / 2 + c * loss for model, c, loss in zip(models, costs, losses, strict=True)
    ]
    return seconds, np.exp(np.log(objectives).mean())


def double_sum(data: Arrays) -> Measured:
    signed, teacher = (2.0 * data["labels"] - 1)[:, None] * data["x"].astype(float), data["teacher"].astype(float)
    constant = np.exp(-((teacher[:, None] - teacher) ** 2) / 10).mean()

    def objective(w: Any) -> tuple[float, Any]:
        d = 1 - signed @ w
        own, cross = d[:, None] - d, d[:, None] - teacher
        k_own, k_cross = np.exp(-(own**2) / 10), np.exp(-(cross**2) / 10)
        slope = 0.4 * ((k_cross * cross).mean(1) - (k_own * own).mean(1)) / len(d)
        return w @ w + 1e4 * (k_own.mean() - 2 * k_cross.mean() + constant), 2 * w - 1e4 * (slope @ signed)

    start = np.zeros(signed.shape[1])
    return timed(lambda: scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B").fun, 10)


def svm_plus(data: Arrays) -> Measured:
    """The primal, which at these sizes is the quicker form for CVXOPT."""
    import cvxopt

    def solve() -> float:
        x, twins = (np.c_[data[name], np.ones(len(data[name]))] for name in ("x", "twins"))
        signed = (2.0 * data["labels"] - 1)[:, None] * x
        curvature = np.diag(np.r_[np.full(x.shape[1] - 1, 2.0), 0, np.full(twins.shape[1] - 1, 2.0), 0])
        linear = np.r_[np.zeros(x.shape[1]), twins.sum(0)]
        bounds = -np.block([[signed, twins], [0 * signed, twins]]), -np.r_[np.ones(len(x)), np.zeros(len(x))]
        parts = map(cvxopt.matrix, (curvature, linear, *bounds))
        return cvxopt.solvers.qp(*parts, options={"show_progress": False})["primal objective"]

    return timed(solve)


def svm_plus_dual(data: Arrays) -> Measured:
    """The dual, which is how SVM+ is published, and the only form for kernels or wide features."""
    import cvxopt

    def solve() -> float:
        y, twins, n = 2.0 * data["labels"].astype(float) - 1, data["twins"].astype(float), len(data["x"])
        signed, both = np.r_[y[:, None] * data["x"], np.zeros_like(data["x"])], np.r_[twins, twins]
        total = twins.sum(0)
        curvature, linear = (
            (signed @ signed.T + both @ both.T) / 2,
            -np.r_[np.ones(n), np.zeros(n)] - both @ total / 2,
        )
        signs = cvxopt.spmatrix(-1.0, range(2 * n), range(2 * n)), cvxopt.matrix(np.zeros(2 * n))
        sums = map(cvxopt.matrix, (np.array([np.r_[y, np.zeros(n)], np.ones(2 * n)]), np.array([0.0, n])))
        solution = cvxopt.solvers.qp(
            *map(cvxopt.matrix, (curvature, linear)), *signs, *sums, options={"show_progress": False}
        )
        return -solution["primal objective"] - total @ total / 4

    return timed(solve)


def faiss_kmeans(data: Arrays) -> Measured:
    import faiss

    clustering = faiss.Kmeans(data["x"].shape[1], 400, niter=20)
    seconds, _ = timed(lambda: clustering.train(data["x"]))
    return seconds, float(clustering.assign(data["x"])[0].sum(dtype=float))


def falm_grid(data: Arrays) -> Measured:
    """The whole grid would take hours, so a sample of its settings is timed and scaled up."""
    x, twins, y = data["x"].astype(float), data["twins"].astype(float), 2.0 * data["labels"] - 1
    translation = fit_translation(x, twins)
    settings = data["settings"].astype(float)
    seconds, objectives = timed(
        lambda: [fit_lmibpi(x, twins, translation, y, row[0], row[1], row[2], int(row[3])) for row in settings]
    )
    fits, fold_share = 7 * 7 * 3 * 3 * 5, 0.8
    return seconds / len(settings) * fits * fold_share, np.exp(np.log(objectives).mean())


if __name__ == "__main__":
    with threadpool_limits(int(sys.argv[3])):
        elapsed, value = globals()[sys.argv[1]](dict(np.load(sys.argv[2])))
    print(json.dumps({"seconds": elapsed, "value": float(value)}))
