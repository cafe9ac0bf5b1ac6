from dataclasses import dataclass, field

import numpy as np
import pytest
from support import blobs

from elmbench.datasets import sampled_sets
from elmbench.datasets.dataset import Benchmark, Dataset, Split
from elmbench.networks import FeatureNetwork
from elmbench.networks.schedules import SCHEDULES, Schedule


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_learning_rates():
    assert SCHEDULES["lenet-5"].rate(10_000, 10_000) == pytest.approx(0.01 * 2**-0.75)
    assert [SCHEDULES["cifarnet"].rate(s, 5000) for s in (3999, 4000)] == pytest.approx(
        [1e-3, 1e-4]
    )
    rates = [SCHEDULES["cifarnet-full"].rate(s, 70_000) for s in (59_999, 60_000, 65_000)]
    assert rates == pytest.approx([1e-3, 1e-4, 1e-5])


@pytest.mark.parametrize(
    ("name", "shape", "parameters"),
    [
        ("lenet-5", (1, 28, 28), 431_080),
        ("cifarnet", (3, 32, 32), 145_578),
        ("cifarnet-full", (3, 32, 32), 89_578),
    ],
)
def test_shapes_and_the_head_as_one_matrix(torch, name, shape, parameters):
    from elmbench.networks.training import as_matrix, build

    network = build(name)
    assert (
        sum(p.numel() for part in (network.body, network.head) for p in part.parameters())
        == parameters
    )
    with torch.no_grad():
        network.head[0].bias.fill_(0.3)
        found = network.body(100 * torch.rand(2, *shape))
        expected = network.head(found).numpy()
    assert found.shape == (2, SCHEDULES[name].width)
    matrix = as_matrix(network.head, found.shape[1])
    np.testing.assert_allclose(found.numpy() @ matrix[:-1] + matrix[-1], expected, atol=1e-3)


def test_descent_follows_caffes_rule(torch):
    from elmbench.networks.training import Architecture, descend

    layer, x = torch.nn.Linear(1, 2), 2.0
    theta = np.array(
        [layer.weight.detach().numpy()[:, 0], layer.bias.detach().numpy()], dtype=float
    )
    velocity = np.zeros((2, 2))
    for rate in (0.1, 0.1, 0.01):
        scores = np.exp(theta[0] * x + theta[1])
        slack = scores / scores.sum() - [0, 1]
        velocity = 0.9 * velocity + rate * np.array([[1], [2]]) * (
            np.outer([x, 1], slack) + 0.5 * theta
        )
        theta -= velocity
    network = Architecture(torch.nn.Sequential(), torch.nn.Sequential(layer))
    descend(
        network,
        Schedule("own", 1, 3, 1, 0.1, 0.5, (2 / 3,)),
        3,
        lambda _: (torch.tensor([[x]]), torch.tensor([1])),
    )
    np.testing.assert_allclose(
        [layer.weight.detach()[:, 0].tolist(), layer.bias.tolist()], theta, atol=1e-6
    )


@pytest.mark.slow
def test_the_network_learns_from_its_own_images_alone(torch):
    rng, labels = np.random.default_rng(0), np.arange(200) % 10
    images = rng.integers(60, size=(200, 1, 28, 28)).astype(np.uint8)
    for image, label in zip(images, labels, strict=True):
        image[0, 2 * label + 4 : 2 * label + 6] = 255
    network = FeatureNetwork("lenet-5", images[:150], labels[:150], steps=40, seed=0)
    found, head = network(images[150:].reshape(50, -1))
    assert ((found @ head[:-1] + head[-1]).argmax(axis=1) == labels[150:]).mean() > 0.9
    assert np.array_equal(network(np.zeros((3, 784)))[1], head)


@dataclass
class Doubler:
    identity: str
    calls: list = field(default_factory=list)

    def __call__(self, X):
        self.calls.append(len(X))
        return 2 * X, np.zeros((4, 2))


def test_features_are_cached_until_something_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("ELMBENCH_CACHE", str(tmp_path))
    X, y = blobs()

    def extractions(identity, fresh=False):
        splits = (Split(np.arange(40), np.arange(40, 80)),)
        benchmark = Benchmark("x", "", Dataset.numeric(X, y, "ab"), splits, Doubler(identity))
        assert np.array_equal(sampled_sets.with_features(benchmark, fresh, print).data.X, 2 * X)
        return len(benchmark.extractor.calls)

    assert [extractions("a"), extractions("a"), extractions("b"), extractions("a", True)] == [
        1,
        0,
        1,
        1,
    ]
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_bytes()[:500])
    assert extractions("a") == 1
