"""Does the linear algebra behind every ELM fit: arrays in, arrays out.

All but `lasso` solve Eq. 7 of Ri et al. (2018), β = (I/C + HᵀWH)⁻¹HᵀWT.
"""

from elmbench.solver.lasso import lasso
from elmbench.solver.leave_one_out import LeaveOneOut
from elmbench.solver.population import Population
from elmbench.solver.ridge import Ridge, pseudoinverse_solve, solve, thin_svd
from elmbench.solver.sweep import sweep
from elmbench.solver.targets import decode, encode, margins

__all__ = [
    "LeaveOneOut",
    "Population",
    "Ridge",
    "decode",
    "encode",
    "lasso",
    "margins",
    "pseudoinverse_solve",
    "solve",
    "sweep",
    "thin_svd",
]
