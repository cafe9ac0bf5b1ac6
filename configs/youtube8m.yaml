# Tables 8 and 9 with one seed. Methods with no settings run on the paper's full grids.
name: youtube8m
datasets: [youtube8m]
methods:
  welm-w1: {}
  welm-w2: {}
  bwelm: {C: {from: 2^-2, to: 2^10, times: 16}, l: [500, 1000]}
  pso-welm: {l: 110} # every C, at one l, because the cost grows fast with l
  de-welm: {}
seeds: 1
inner_folds: 0 # the paper describes no validation
