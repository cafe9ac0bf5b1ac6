# WELM-W1 on the grid of reference/swarm.yaml. What it gains on the full grid hints at what
# PSO-WELM would.
name: verdict_swarm_grid
datasets: [keel-binary]
keel_source: official
methods:
  welm-w1: {l: [10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 150, 200]}
seeds: 1
inner_folds: 0
