"""LMIBPI by the paper's algorithm, in NumPy: ten rounds of an SVM and FALM."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.svm import SVC

Function = Callable[[Any], tuple[float, Any]]
FLOOR = 1e-8


def fit_translation(x: Any, twins: Any) -> Any:
    f = np.full((x.shape[1], twins.shape[1]), 1 / x.shape[1])
    for _ in range(15):
        f = np.maximum(f * ((x / np.maximum(twins @ f.T, 1e-20)).T @ twins), 1e-12)
        f /= f.sum(0)
    return f


def project(a: Any) -> Any:
    descending = -np.sort(-a, axis=0)
    levels = (descending.cumsum(0) - 1) / np.arange(1, len(a) + 1)[:, None]
    return np.maximum(a - levels.max(0), FLOOR)


def information(a: Any, x: Any) -> tuple[float, Any]:
    gradient = np.log(a) * x.mean(0) - np.log(a @ x.T) @ x / len(x)
    return (a * gradient).sum(), gradient


def proximal(h: Function, slope: Any, centre: Any, mu: float) -> Any:
    def objective(a: Any) -> tuple[float, Any]:
        value, gradient = h(a)
        extra = slope + np.log(a / centre) / mu
        return value + (a * extra).sum(), gradient + extra

    a, step = centre, mu / len(centre)
    value, gradient = objective(a)
    for _ in range(5):
        for _ in range(20):
            trial = project(a - step * gradient)
            trial_value, trial_gradient = objective(trial)
            if trial_value <= value + 0.01 * (gradient * (trial - a)).sum():
                a, value, gradient, step = trial, trial_value, trial_gradient, 2 * step
                break
            step /= 2
    return a


def falm(f: Function, g: Function, a: Any, mu: float) -> Any:
    extrapolated, t, value = a, 1.0, f(a)[0] + g(a)[0]
    for _ in range(10):
        middle = proximal(f, g(extrapolated)[1], extrapolated, mu)
        b = proximal(g, f(middle)[1], middle, mu)
        if (reached := f(b)[0] + g(b)[0]) > value:
            extrapolated, t, mu = a, 1.0, mu / 2
            continue
        following = (1 + np.sqrt(1 + 4 * t * t)) / 2
        extrapolated, a, t, value = project(b + (t - 1) / following * (b - a)), b, following, reached
    return a


def fit_lmibpi(
    x: Any, twins: Any, translation: Any, y: Any, cost: float, beta: float, gamma: float, m: int
) -> float:
    """Returns the lowest objective reached, with the plain hinge."""

    def f(a: Any) -> tuple[float, Any]:
        (own, own_gradient), (other, other_gradient) = information(a, x), information(a @ translation, twins)
        return own - gamma * other, own_gradient - gamma * other_gradient @ translation.T

    def loss(w: Any, b: float, smoothing: float) -> Function:
        def g(a: Any) -> tuple[float, Any]:
            z = np.maximum(0, 1 - y * (x @ (w @ a) + b))
            share = np.minimum(z / smoothing, 1)
            return cost * (share * (z - share * smoothing / 2)).mean(), np.outer(
                w, -cost * (y * share) @ x / len(x)
            )

        return g

    a = np.random.default_rng(0).uniform(0.01, 1, (m, x.shape[1]))
    a /= a.sum(0)
    best = np.inf
    for _ in range(10):
        svm = SVC(kernel="linear", C=cost / beta / len(x)).fit(x @ a.T, y)
        w, b = svm.coef_[0], svm.intercept_[0]
        a = falm(f, loss(w, b, max(0.1 * np.abs(w).max() * x.max(), 1e-9)), a, 1 / x.mean(0).max())
        best = min(best, f(a)[0] + beta / 2 * w @ w + loss(w, b, 1e-12)(a)[0])
    return best
