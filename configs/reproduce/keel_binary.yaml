# The budget of `make reproduce`. The packaged data makes it the same on every machine.
name: reproduce_keel_binary
datasets: [keel-binary]
keel_source: packaged
methods:
  softmax: {lambda: [1e-4, 1e-2]}
  elm: &grid {C: {from: 2^-6, to: 2^24, times: 4}, l: [10, 50, 110, 210]}
  welm-w1: *grid
  welm-w2: *grid
  bwelm: {C: [2^6, 2^12], l: 50}
  pso-welm: {C: 2^4, l: 110, iterations: 5}
  de-welm: {C: [1, 2^4], l: 110}
seeds: 1
inner_folds: 2
