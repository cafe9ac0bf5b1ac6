"""LeNet-5 and CifarNet as Caffe defines them, each cut into a body and a linear head."""

import math
from dataclasses import dataclass, field

import torch
from torch import nn
from torch.nn import functional


@dataclass(frozen=True)
class Architecture:
    """`multipliers` scale (rate, decay) for parameters that depart from Caffe's usual."""

    body: nn.Sequential
    head: nn.Sequential
    multipliers: dict[torch.Tensor, tuple[float, float]] = field(default_factory=dict)


def build(name: str) -> Architecture:
    """A freshly initialised network, from torch's global generator."""
    return _lenet() if name == "lenet-5" else _cifarnet(full=name == "cifarnet-full")


def _initialised(layer: nn.Conv2d | nn.Linear, deviation: float | None = None) -> nn.Module:
    """Gaussian weights if `deviation` is given, and Caffe's "xavier" otherwise."""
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
