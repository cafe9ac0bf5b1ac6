# Each other reading of the paper (docs/methods.md), one at a time, and random search, which has
# DE-WELM's grid, first population and number of fits but no evolution.
name: verdict_readings
datasets: [keel-binary]
methods:
  de-welm: {}
  de-min-max: {method: de-welm, bounds: min-max}
  de-fit-rest: {method: de-welm, fit_on: rest}
  de-fit-validation: {method: de-welm, fit_on: validation}
  de-max-1: {method: de-welm, schemes: max-1}
  random-search: {}
  pso-welm: &swarm {C: [2^-6, 2^0, 2^6], l: [10, 110]}
  pso-100: {<<: *swarm, method: pso-welm, iterations: 100}
seeds: 1
