# auto-welm and its nearest rival, from peers_tuned.yaml, with five seeds. Needs the `peers` extra.
name: auto_welm
datasets: [keel-binary]
methods:
  auto-welm: {}
  balanced-forest+t: {method: "peers_tuned.py:Thresholded", peer: balanced_forest}
seeds: 5
