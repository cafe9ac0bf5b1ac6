name: stored
datasets:
  - {path: rows.csv, costs: {}, family: both}
  - {path: lone.csv, select_features: 2, family: both}
split: {folds: 2}
methods:
  weighted: {method: welm-w1, C: [2^-6, 1, 2^8], l: [2, 8]}
  de-welm: {C: [1, 16], l: 8, population: 5, iterations: 2}
  cs-d-elm: {l: 6, members: 10, reject: margin, delta: 0.5}
  own: {method: "own.py:FirstBest"}
