# Tables 3 and 4 as shipped: the methods that run at the paper's budget of ten seeds and full grids.
name: reference_seeds
datasets: [keel-binary, keel-multiclass]
keel_source: official
methods: [softmax, elm, welm-w1, welm-w2, de-welm]
seeds: 10
inner_folds: 0 # the paper describes no validation
