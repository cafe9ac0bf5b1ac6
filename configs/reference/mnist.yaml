# Tables 5 and 7 as shipped: mnist.yaml with three seeds, and without the inner folds.
name: reference_mnist
datasets: [mnist]
methods:
  lenet-5: {}
  elm: {}
  welm-w1: {}
  welm-w2: {}
  bwelm: {C: {from: 2^-2, to: 2^14, times: 16}, l: [250, 500, 1000]}
  de-welm: {}
seeds: 3
inner_folds: 0 # the paper describes no validation
