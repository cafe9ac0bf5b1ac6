# ELMs and trees on 28 raw tables: `elmbench report --results leaderboard-raw`.
# The tables and grids were fixed before any score was seen. Needs the extras `rivals` and
# `raw-tables`.
name: leaderboard-raw
datasets: [raw-tables]
split: {folds: 5, per_seed: true}
select_by: average-precision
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
  auto-welm: {}
  forest: {} # the trees have 28 cells by default
  lightgbm: {}
  catboost: {}
seeds: 3
