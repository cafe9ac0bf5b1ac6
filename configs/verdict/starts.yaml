# Readings of Figure 4, whose C and l the paper does not give: equal settings at either C of
# figures.yaml, and each method's best cell. Each seed has a new layer and a new first population.
name: verdict_starts
datasets: [ecoli1, glass2]
keel_source: official
methods:
  de-low: &low {method: de-welm, C: 2^6, l: 510}
  pso-low: {<<: *low, method: pso-welm}
  bwelm-low: {<<: *low, method: bwelm}
  de-high: &high {method: de-welm, C: 2^12, l: 510}
  pso-high: {<<: *high, method: pso-welm}
  bwelm-high: {<<: *high, method: bwelm}
  # The grids of keel_binary.yaml.
  de-best: {method: de-welm}
  pso-best: {method: pso-welm, C: {from: 2^-6, to: 2^12, times: 4}, l: [10, 50, 110, 310, 910]}
  bwelm-best: {method: bwelm, l: [10, 20, 30, 50, 70, 100, 150, 200, 300, 500]}
seeds: 10
inner_folds: 0
