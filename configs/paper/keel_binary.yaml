# The paper's exact budget: ten seeds and every full grid. It needs a cluster.
name: paper_keel_binary
datasets: [keel-binary]
methods: [softmax, elm, welm-w1, welm-w2, bwelm, pso-welm, de-welm]
seeds: 10
inner_folds: 0 # the paper describes no validation
