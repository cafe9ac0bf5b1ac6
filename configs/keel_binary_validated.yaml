# keel_binary.yaml with inner folds, for `--selection validated`. They triple the work, so BWELM
# and PSO have smaller grids here.
name: keel_binary_validated
datasets: [keel-binary]
methods:
  softmax: {}
  elm: {}
  welm-w1: {}
  welm-w2: {}
  bwelm: {C: {from: 2^-2, to: 2^30, times: 16}, l: [20, 50, 100, 200]}
  pso-welm: {C: [2^-6, 2^0, 2^6], l: [10, 110, 310]}
  de-welm: {}
seeds: 1
inner_folds: 3
