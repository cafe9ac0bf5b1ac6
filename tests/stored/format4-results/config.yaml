name: stored
datasets:
  - {path: rows.csv, group: site}
split: {folds: 2, per_seed: true}
methods:
  weighted: {method: welm-w1, C: [2^-6, 1, 2^8], l: [2, 8]}
  elm: {C: 4, l: 5}
seeds: 2
