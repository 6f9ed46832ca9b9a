import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_difference, true_positive_rate_difference
from sklearn.metrics import roc_auc_score

from fairsweep.training.fit import fit
from tests.graphs import on_cpu, settings, small_dataset

DATASET = small_dataset(nodes=300)


def validation(*words):
    """The selected epoch, and its accuracy, AUC and summed gaps."""
    graph, rows = on_cpu(DATASET), DATASET.rows("val")
    model, history, _ = fit(graph, settings("fairness=none", "fairness.lr=0.03", *words), 0)
    scores, labels = model(graph.view).detach().numpy()[rows], DATASET.labels[rows]
    gaps = sum(
        gap(labels, scores > 0, sensitive_features=DATASET.groups[rows])
        for gap in (demographic_parity_difference, true_positive_rate_difference)
    )
    shares = [np.mean((scores > 0) == labels), roc_auc_score(labels, scores), gaps]
    return history.epoch, 100 * np.array(shares)


@pytest.fixture(scope="module")
def epochs():
    last = (validation("trainer.selection=last", f"trainer.epochs={n}") for n in range(1, 13))
    return np.array([values for _, values in last])


def test_fairest_takes_the_smallest_gaps_above_both_floors(epochs):
    floors = np.median(epochs[:, :2], axis=0) - 0.01
    gaps = np.where((epochs[:, :2] > floors).all(1), epochs[:, 2], np.inf)
    words = (f"trainer.min_accuracy={floors[0]}", f"trainer.min_auc={floors[1]}")
    epoch, values = validation("trainer.selection=fairest", "trainer.epochs=12", *words)
    assert epoch == gaps.argmin() != epochs[:, 2].argmin()
    np.testing.assert_allclose(values, epochs[epoch])


def test_below_the_floors_it_takes_the_nearest_epoch(epochs):
    words = ("trainer.min_accuracy=100", "trainer.min_auc=100", "trainer.epochs=12")
    assert validation("trainer.selection=fairest", *words)[0] == epochs[:, :2].sum(1).argmax()
