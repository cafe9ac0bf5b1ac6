# auto-welm and its nearest rival from peers.yaml, with five seeds. Needs the `peers` extra.
name: auto_welm
datasets: [keel-binary, keel-multiclass]
methods:
  auto-welm: {}
  balanced-forest: {method: "peers.py:balanced_forest"}
seeds: 5
