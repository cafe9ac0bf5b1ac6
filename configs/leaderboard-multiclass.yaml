# ELMs and trees on 14 sets of 3 to 10 classes: `elmbench report --results leaderboard-multiclass`.
# The sets and grids were fixed before any score was seen. Needs the `rivals` extra.
name: leaderboard-multiclass
datasets: [many-classes]
split: {folds: 5, per_seed: true}
methods:
  tuned-logistic: {}
  elm: &grid
    C: &C {from: 2^-5, to: 2^25, times: 32}
    l: [20, 50, 150, 500]
  welm-w1: *grid
  welm-w2: *grid
  tuned-elm: *grid
  tuned-welm-w1: *grid
  reduced-kernel-welm: {C: *C, gamma: {from: 2^-7, to: 2^2, times: 8}, l: 500}
  smote-elm: *grid
  auto-welm: {}
  forest: {} # the trees have 28 cells by default
  lightgbm: {}
seeds: 3
