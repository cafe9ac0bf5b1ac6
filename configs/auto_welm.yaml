# auto-welm against tree ensembles that are given its rule for the threshold. Needs the `rivals` extra.
name: auto_welm
datasets: [keel-binary, keel-multiclass]
methods:
  auto-welm: {}
  tuned-forest: {}
  tuned-extra-trees: {}
  tuned-lightgbm: {}
seeds: 5
