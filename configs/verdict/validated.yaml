# What the verdict sets against DE-WELM under all three rules. DE-WELM itself, on the same folds,
# is among the shipped results.
name: verdict_validated
datasets: [keel-binary]
keel_source: packaged
methods:
  w1-de-grid:
    method: welm-w1
    C: {from: 2^-6, to: 2^6, times: 4}
    l: &nodes {from: 10, to: 910, step: 100}
  # W1's weights sum to 2 and DE's to about half the rows, so the same C regularises W1 far more.
  # This grid has every fifth C of the paper's grid for WELM instead.
  w1-70-cells: &sparse {method: welm-w1, C: {from: 2^-14, to: 2^46, times: 2^10}, l: *nodes}
  w2-70-cells: {<<: *sparse, method: welm-w2}
  random-search: {} # DE-WELM's grid, first population and number of fits, without its evolution
  de-min-max: {method: de-welm, bounds: min-max}
seeds: 1
inner_folds: 3
