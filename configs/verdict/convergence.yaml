# Whether DE-WELM still improves after ten iterations. The cell is the larger one of Figure 3, and
# each longer search continues the shorter ones.
name: verdict_convergence
datasets: [keel-binary]
keel_source: packaged
methods:
  de-0: &search {method: de-welm, C: 2^4, l: 510, iterations: 0}
  de-10: {<<: *search, iterations: 10}
  de-50: {<<: *search, iterations: 50}
seeds: 1
