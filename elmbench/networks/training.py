"""Builds and trains LeNet-5 and CifarNet as Caffe does, and reads features from them."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import trange

from elmbench.arrays import Floats, Ints
from elmbench.errors import ElmbenchError
from elmbench.networks.schedules import MOMENTUM, SCHEDULES, Schedule
from elmbench.seeds import Seeds

THREADS = 2  # fixed, since the order of a sum, and so the whole training, depends on it


@dataclass(frozen=True)
class Architecture:
    """A network as a body that computes features and a head that classifies them.

    `multipliers` scale (rate, decay) for parameters that depart from Caffe's usual.
    """

    body: nn.Sequential
    head: nn.Sequential
    multipliers: dict[torch.Tensor, tuple[float, float]] = field(default_factory=dict)


def build(name: str) -> Architecture:
    """Build a freshly initialised network, drawing from torch's global generator."""
    return _lenet() if name == "lenet-5" else _cifarnet(full=name == "cifarnet-full")


def _initialised(layer: nn.Conv2d | nn.Linear, deviation: float | None = None) -> nn.Module:
    """Initialise the layer: Gaussian weights if `deviation` is given, else Caffe's "xavier"."""
    if deviation is None:
        bound = math.sqrt(3 / layer.weight[0].numel())
        nn.init.uniform_(layer.weight, -bound, bound)
    else:
        nn.init.normal_(layer.weight, std=deviation)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer


def _lenet() -> Architecture:
    body = nn.Sequential(
        *(_initialised(nn.Conv2d(1, 20, 5)), nn.MaxPool2d(2)),
        *(_initialised(nn.Conv2d(20, 50, 5)), nn.MaxPool2d(2)),
        *(nn.Flatten(), _initialised(nn.Linear(800, 500)), nn.ReLU()),
    )
    return Architecture(body, nn.Sequential(_initialised(nn.Linear(500, 10))))


class _WithinChannelNorm(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x / (1 + 5e-5 * functional.avg_pool2d(x * x, 3, 1, 1)) ** 0.75


def _cifarnet(full: bool) -> Architecture:
    def convolution(inputs: int, outputs: int, deviation: float) -> nn.Module:
        return _initialised(nn.Conv2d(inputs, outputs, 5, padding=2), deviation)

    norm = _WithinChannelNorm if full else nn.Identity
    third = convolution(32, 64, 0.01)
    body = nn.Sequential(
        *(convolution(3, 32, 0.0001), nn.MaxPool2d(3, 2, ceil_mode=True), nn.ReLU(), norm()),
        *(convolution(32, 32, 0.01), nn.ReLU(), nn.AvgPool2d(3, 2, ceil_mode=True), norm()),
        *(third, nn.ReLU(), nn.AvgPool2d(3, 2, ceil_mode=True), nn.Flatten()),
    )
    if not full:
        dense = _initialised(nn.Linear(1024, 64), 0.1), _initialised(nn.Linear(64, 10), 0.1)
        return Architecture(body, nn.Sequential(*dense))
    last = _initialised(nn.Linear(1024, 10), 0.01)
    multipliers: dict[torch.Tensor, tuple[float, float]] = {
        last.get_parameter("weight"): (1, 250),
        last.get_parameter("bias"): (2, 0),
        third.get_parameter("bias"): (1, 1),
    }
    return Architecture(body, nn.Sequential(last), multipliers)


def train_and_extract(
    name: str, images: Ints, labels: Ints, steps: int, seed: int, others: Ints
) -> tuple[Floats, Floats]:
    """Train on `images`; return the features of `others`, and the head as one matrix."""
    # LeNet's pixels are divided by 256. CifarNet's stay 0-255, less the mean training image.
    offset, factor = (0, 1 / 256) if name == "lenet-5" else (images.mean(axis=0), 1)

    def inputs(batch: Ints) -> torch.Tensor:
        scaled = torch.from_numpy(((batch - offset) * factor).astype(np.float32))
        return scaled.contiguous(memory_format=torch.channels_last)

    threads = torch.get_num_threads()
    torch.set_num_threads(THREADS)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(Seeds((name, seed)).integer())
            network = build(name)
        network.body.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

        def batch(step: int) -> tuple[torch.Tensor, torch.Tensor]:
            # As Caffe reads its database: in order, wrapping round. The images come shuffled.
            rows = (step * SCHEDULES[name].batch + np.arange(SCHEDULES[name].batch)) % len(labels)
            return inputs(images[rows]), torch.from_numpy(labels[rows].astype(np.int64))

        descend(network, SCHEDULES[name], steps, batch, f"Training {name}")
        with torch.no_grad():
            parts = np.array_split(others, len(others) // 200 + 1)
            features = torch.cat([network.body(inputs(part)) for part in parts]).numpy()
    finally:
        torch.set_num_threads(threads)
    if not np.isfinite(features).all():
        raise ElmbenchError(f"the training of {name} diverged; try another `split: {{seed: N}}`")
    return features, as_matrix(network.head, features.shape[1])


def descend(
    network: Architecture,
    schedule: Schedule,
    steps: int,
    batch: Callable[[int], tuple[torch.Tensor, torch.Tensor]],
    title: str = "",
) -> None:
    """Train the network by Caffe's stochastic gradient descent with momentum.

    A step is v ← 0.9·v + rate·(gradient + decay·θ), then θ ← θ - v. Biases learn twice as fast.
    torch.optim.SGD applies the rate outside v, which differs whenever the rate changes.
    """
    whole = nn.Sequential(network.body, network.head)
    velocities = {parameter: torch.zeros_like(parameter) for parameter in whole.parameters()}
    quiet_seconds = 0.2 if sys.stderr.isatty() else 30
    for step in trange(steps, desc=title, mininterval=quiet_seconds, maxinterval=60, unit="step"):
        images, labels = batch(step)
        loss = functional.cross_entropy(whole(images), labels)
        gradients = torch.autograd.grad(loss, list(velocities))
        with torch.no_grad():
            for (parameter, velocity), gradient in zip(velocities.items(), gradients, strict=True):
                usual = (2 if parameter.ndim == 1 else 1, 1)
                rate, decay = network.multipliers.get(parameter, usual)
                pull = gradient.add(parameter, alpha=decay * schedule.decay)
                velocity.mul_(MOMENTUM).add_(pull, alpha=rate * schedule.rate(step, steps))
                parameter.sub_(velocity)


def as_matrix(head: nn.Module, width: int) -> Floats:
    """Give the head's weights as one matrix, with the biases as a last row.

    A head with no activation is one affine map.
    """
    with torch.no_grad():
        biases = head.double()(torch.zeros(1, width, dtype=torch.float64))
        weights = head(torch.eye(width, dtype=torch.float64)) - biases
    return torch.cat([weights, biases]).numpy()
