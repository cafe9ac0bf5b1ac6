# Tables 5 and 7 with one seed. Methods with no settings run on the paper's full grids.
name: mnist
datasets: [mnist]
methods:
  lenet-5: {}
  elm: {}
  welm-w1: {}
  welm-w2: {}
  bwelm: {C: {from: 2^-2, to: 2^14, times: 16}, l: [250, 500, 1000]}
  de-welm: {}
seeds: 1
inner_folds: 2
