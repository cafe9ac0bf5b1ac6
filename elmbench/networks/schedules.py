"""Holds the solver settings of Caffe's MNIST and CIFAR-10 examples."""

from dataclasses import dataclass

MOMENTUM = 0.9


@dataclass(frozen=True)
class Schedule:
    """The number of features of one network, and the settings that train it.

    `drops` are the shares of the training after which the learning rate falls tenfold.
    """

    family: str
    width: int
    steps: int
    batch: int
    base_rate: float
    decay: float
    drops: tuple[float, ...] = ()

    def rate(self, step: int, steps: int) -> float:
        """Give the learning rate at this step. Without drops it follows Caffe's "inv" policy."""
        if not self.drops:
            return float(self.base_rate * (1 + 1e-4 * step) ** -0.75)
        return self.base_rate * 0.1 ** sum(step >= round(share * steps) for share in self.drops)


SCHEDULES = {
    "lenet-5": Schedule("lenet-5", 500, 10_000, 64, 0.01, 0.0005),
    "cifarnet": Schedule("cifarnet", 1024, 5_000, 100, 0.001, 0.004, (4 / 5,)),
    "cifarnet-full": Schedule("cifarnet", 1024, 70_000, 100, 0.001, 0.004, (60 / 70, 65 / 70)),
}
