name: stored
datasets: [rows.csv]
split: {folds: 2}
costs: {}
methods:
  de-welm: {C: [1, 16], l: 8, population: 5, iterations: 2}
  cs-d-elm: {l: 6, members: 10, reject: margin, delta: [0, 0.5]}
inner_folds: 2
keep_predictions: true
