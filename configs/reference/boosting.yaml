# BWELM for the shipped Tables 3 and 4, with a tenth of the paper's values of l.
name: reference_boosting
datasets: [keel-binary, keel-multiclass]
keel_source: official
methods:
  bwelm: {l: [10, 20, 30, 50, 70, 100, 150, 200, 300, 500]}
seeds: 1
inner_folds: 0
