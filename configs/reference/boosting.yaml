# BWELM for the shipped Tables 3 and 4: one seed on its full grid, which takes two CPU-hours.
name: reference_boosting
datasets: [keel-binary, keel-multiclass]
keel_source: official
methods: [bwelm]
seeds: 1
inner_folds: 0
