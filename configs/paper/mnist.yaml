# The paper's exact budget: ten seeds and every full grid. It needs a cluster.
name: paper_mnist
datasets: [mnist]
methods: [lenet-5, elm, welm-w1, welm-w2, bwelm, de-welm]
seeds: 10
inner_folds: 0 # the paper describes no validation
