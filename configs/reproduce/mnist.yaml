# The budget of `make reproduce`: the paper's sizes, a briefly trained network, and small grids.
name: reproduce_mnist
datasets: [{name: mnist, network: {steps: 300}}]
methods:
  lenet-5: {}
  elm: &grid {C: {from: 2^-6, to: 2^14, times: 16}, l: [110, 310]}
  welm-w1: *grid
  welm-w2: *grid
  bwelm: {C: 2^8, l: 310}
  de-welm: {C: 1, l: 310, iterations: 3}
seeds: 1
inner_folds: 0 # the paper describes no validation
