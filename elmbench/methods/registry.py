"""Lists every built-in method by name. Classes are imported only when asked for."""

from importlib import import_module

from elmbench.errors import InputError, unknown
from elmbench.methods.base import Method

BUILT_IN = {
    "softmax": "linear:Softmax",
    "elm": "welm:ELM",
    "welm-w1": "welm:WELM1",
    "welm-w2": "welm:WELM2",
    "welm": "welm:WELM",
    "kernel-welm": "kernel_welm:KernelWELM",
    "ccr-elm": "welm:CCRELM",
    "rvfl": "rvfl:RVFL",
    "weighted-rvfl": "rvfl:WeightedRVFL",
    "fuzzy-welm": "welm:FuzzyWELM",
    "reduced-kernel-welm": "welm:ReducedKernelWELM",
    "bwelm": "bwelm:BWELM",
    "pso-welm": "pso_welm:PSOWELM",
    "de-welm": "de_welm:DEWELM",
    "v-elm": "voting:VELM",
    "d-elm": "voting:DELM",
    "cs-elm": "voting:CSELM",
    "cs-d-elm": "voting:CSDELM",
    "cs-svm": "cs_svm:CSSVM",
    "relm-loo": "sparse:RELMLOO",
    "src": "sparse:SRC",
    "elm-src": "sparse:ELMSRC",
    "ea-src": "sparse:EASRC",
    "auto-welm": "auto_welm:AutoWELM",
    "smote-elm": "rivals:SMOTEELM",
    "under-bagging": "rivals:UnderBagging",
    "tuned-elm": "rivals:TunedELM",
    "tuned-welm-w1": "rivals:TunedWELM1",
    "easy-ensemble": "rivals:EasyEnsemble",
    "rusboost": "rivals:RUSBoost",
    "tuned-logistic": "rivals:TunedLogistic",
    "tuned-forest": "rivals:TunedForest",
    "tuned-extra-trees": "rivals:TunedExtraTrees",
    "tuned-lightgbm": "rivals:TunedLightGBM",
    "tuned-catboost": "rivals:TunedCatBoost",
    "forest": "trees:Forest",
    "extra-trees": "trees:ExtraTrees",
    "lightgbm": "trees:LightGBM",
    "catboost": "trees:CatBoost",
    "random-search": "de_welm:RandomSearch",
    "random-welm": "welm:RandomWELM",
    "lenet-5": "linear:LeNet5",
    "cifarnet": "linear:CifarNet",
}


def built_in(name: str) -> type[Method]:
    """Import the class of a built-in method, and refuse an unknown name."""
    if name not in BUILT_IN:
        raise InputError(unknown("method", name, BUILT_IN))
    method: type[Method] = getattr(import_module(module_of(name)), BUILT_IN[name].split(":")[1])
    return method


def module_of(name: str) -> str:
    """Name the module that defines a built-in method."""
    return f"elmbench.methods.{BUILT_IN[name].split(':')[0]}"
