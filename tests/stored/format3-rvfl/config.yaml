datasets: [glass2]
keel_source: packaged
split: {folds: 2}
methods:
  rvfl: {C: 1, l: 5}
  mine: {method: rvfl, C: 4, l: 5}
