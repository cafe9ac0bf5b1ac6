# The budget of `make reproduce`: the paper's sizes, and small grids.
name: reproduce_youtube8m
datasets: [youtube8m]
methods:
  welm-w1: &grid {C: {from: 2^-6, to: 2^14, times: 16}, l: [110, 310]}
  welm-w2: *grid
  bwelm: {C: 2^4, l: 310, rounds: 5}
  pso-welm: &search {C: 1, l: 310, population: 10, iterations: 3}
  de-welm: *search
seeds: 1
inner_folds: 0 # the paper describes no validation
