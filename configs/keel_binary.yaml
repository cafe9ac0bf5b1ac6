# Tables 1 and 3 with one seed. Methods with no settings run on the paper's full grids.
name: keel_binary
datasets: [keel-binary]
methods:
  softmax: {}
  elm: {}
  welm-w1: {}
  welm-w2: {}
  bwelm: {l: [10, 20, 30, 50, 70, 100, 150, 200, 300, 500]}
  pso-welm: {C: {from: 2^-6, to: 2^12, times: 4}, l: [10, 50, 110, 310, 910]}
  de-welm: {}
seeds: 1
inner_folds: 0 # the paper describes no validation
