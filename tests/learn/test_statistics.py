import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score

from tests.support import probe


@pytest.mark.parametrize("tasks", [6, 13, 25, 60])
@pytest.mark.parametrize("ties", [False, True])
def test_the_statistics_match_scipy(tasks, ties):
    rng = np.random.default_rng(tasks)
    scores = rng.normal(size=(tasks, 4)) + [0.4, 0, 0.2, 0]
    scores = np.round(2 * scores) if ties else scores
    labels = np.arange(tasks) % 2
    ours = probe("statistics", scores=scores, labels=labels)
    first, second = scores[:, 0], scores[:, 1]
    z = (first.mean() - second.mean()) / np.hypot(stats.sem(first), stats.sem(second))
    error = np.std(first - second, ddof=1) * np.sqrt(1 / tasks + 0.5)
    nemenyi = stats.studentized_range.ppf(0.95, 4, np.inf) * np.sqrt(4 * 5 / (12 * tasks))

    assert ours["wilcoxon"] == pytest.approx(stats.wilcoxon(first, second).pvalue, rel=1e-9)
    assert ours["z"] == pytest.approx(2 * stats.norm.sf(abs(z)))
    assert ours["friedman"] == pytest.approx(list(stats.friedmanchisquare(*scores.T)))
    assert ours["ranks"] == pytest.approx(stats.rankdata(-scores, axis=1).mean(0))
    assert ours["critical_difference"] == pytest.approx(nemenyi, rel=1e-5)
    assert ours["interval"] == pytest.approx(stats.t.interval(0.95, tasks - 1, (first - second).mean(), error))
    assert ours["average_precision"] == pytest.approx(average_precision_score(labels, first))
