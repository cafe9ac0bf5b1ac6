# The methods of auto_welm.yaml on the packaged data, for the shipped reference. Needs the `rivals` extra.
name: reference_rivals
datasets: [keel-binary, keel-multiclass]
keel_source: packaged
methods:
  auto-welm: {}
  tuned-forest: {}
  tuned-extra-trees: {}
  tuned-lightgbm: {}
seeds: 1
