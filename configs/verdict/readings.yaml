# Each other reading of the paper (docs/methods.md), beside the default one on the same sub-grid.
name: verdict_readings
datasets: [keel-binary]
methods:
  de-welm: &evolution {method: de-welm, l: [10, 110, 310, 910]}
  de-min-max: {<<: *evolution, bounds: min-max}
  de-fit-rest: {<<: *evolution, fit_on: rest}
  de-fit-validation: {<<: *evolution, fit_on: validation}
  de-max-1: {<<: *evolution, schemes: max-1}
  pso-welm: &swarm {method: pso-welm, C: [2^-6, 2^0, 2^6], l: [10, 110]}
  pso-100: {<<: *swarm, iterations: 100}
seeds: 1
