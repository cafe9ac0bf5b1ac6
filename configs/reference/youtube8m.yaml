# Tables 8 and 9 as shipped, but for PSO-WELM, which has a config of its own.
name: reference_youtube8m
datasets: [youtube8m]
methods:
  welm-w1: {}
  welm-w2: {}
  bwelm: {C: {from: 2^-2, to: 2^10, times: 16}, l: [500, 1000]}
  de-welm: {}
seeds: 3
inner_folds: 0 # the paper describes no validation
