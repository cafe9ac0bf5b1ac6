# PSO-WELM for the shipped Tables 3 and 4: every C, at some l. The whole grid needs a cluster.
name: reference_swarm
datasets: [keel-binary, keel-multiclass]
keel_source: official
methods:
  pso-welm: {l: [10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 150, 200]}
seeds: 1
inner_folds: 0
