# The field's methods on KEEL's whole collection: `elmbench report --results leaderboard`.
# Every method with settings has 28 cells. The grids were fixed before any of these scores was
# seen, and must not be adjusted to them. Needs the `rivals` extra.
name: leaderboard
datasets: [keel-100]
keel_source: packaged
methods:
  softmax: {lambda: {from: 2^-24, to: 2^3, times: 2}}
  elm: &grid
    C: &C {from: 2^-5, to: 2^25, times: 32}
    l: &l [20, 50, 150, 500]
  welm-w1: *grid
  welm-w2: *grid
  bwelm: *grid
  de-welm: {l: *l} # with the paper's seven values of C
  ccr-elm: {C: [2^0, 2^6], C_rare: {from: 2^1, to: 2^13, times: 4}, l: [50, 500]}
  weighted-rvfl: *grid
  fuzzy-welm: *grid
  reduced-kernel-welm: *grid
  kernel-welm: {C: *C, gamma: {from: 2^-7, to: 2^2, times: 8}}
  smote-elm: *grid
  under-bagging: *grid
  auto-welm: {}
  tuned-forest: {}
  tuned-extra-trees: {}
  tuned-lightgbm: {}
seeds: 1 # and, by default, three inner folds for each method that has cells to choose from
