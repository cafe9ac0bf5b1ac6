# The field's methods on KEEL's whole collection: `elmbench report --results leaderboard`.
# Every method with settings has 28 cells, which must not be adjusted to its scores. Needs the
# `rivals` extra.
name: leaderboard
datasets: [keel-100]
keel_source: packaged
split: {folds: 5, per_seed: true}
methods:
  softmax: {lambda: {from: 2^-24, to: 2^3, times: 2}}
  elm: &grid
    C: &C {from: 2^-5, to: 2^25, times: 32}
    l: &l [20, 50, 150, 500]
  welm-w1: *grid
  welm-w2: *grid
  tuned-elm: *grid
  tuned-welm-w1: *grid
  bwelm: *grid
  de-welm: {C: {from: 2^-5, to: 2^13, times: 8}, l: *l} # its weights sum to far more than W1's
  ccr-elm: {C: [2^0, 2^6], C_rare: {from: 2^1, to: 2^13, times: 4}, l: [50, 500]}
  weighted-rvfl: *grid
  fuzzy-welm: *grid
  reduced-kernel-welm: {C: *C, gamma: &gamma {from: 2^-7, to: 2^2, times: 8}, l: 500}
  kernel-welm: {C: *C, gamma: *gamma}
  smote-elm: *grid
  under-bagging: *grid
  auto-welm: {}
  tuned-forest: {}
  tuned-extra-trees: {}
  tuned-lightgbm: {}
seeds: 3 # and, by default, three inner folds for each method that has cells to choose from
