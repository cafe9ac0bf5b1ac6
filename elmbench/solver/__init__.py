"""The linear algebra behind every ELM fit: arrays in, arrays out.

Each path solves Eq. 7 of Ri et al. (2018), β = (I/C + HᵀWH)⁻¹HᵀWT.
"""

from elmbench.solver.hidden import HiddenLayer
from elmbench.solver.population import Population
from elmbench.solver.ridge import Ridge, solve
from elmbench.solver.sweep import sweep
from elmbench.solver.targets import decode, encode

__all__ = ["HiddenLayer", "Population", "Ridge", "decode", "encode", "solve", "sweep"]
