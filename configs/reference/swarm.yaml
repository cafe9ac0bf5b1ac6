# PSO-WELM for the shipped Tables 3 and 4, on a sub-grid: the paper's grid needs a cluster.
name: reference_swarm
datasets: [keel-binary, keel-multiclass]
keel_source: official
methods:
  pso-welm: {C: {from: 2^-6, to: 2^12, times: 4}, l: [10, 50, 110, 310, 910]}
seeds: 1
inner_folds: 0
