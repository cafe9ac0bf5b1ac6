# ELMs against boosted trees on ten whole tables from ADBench (Han et al., 2022), which are .npz
# files in the data folder's tabular/. The grids are the raw leaderboard's. Needs the `rivals` extra.
name: reference_larger
datasets:
  - {name: letter, split: {folds: 3}}
  - {name: fault, split: {folds: 3}}
  - {name: cardiotocography, split: {folds: 3}}
  - {name: wilt, split: {folds: 3}}
  - {name: landsat, split: {folds: 3}}
  - {name: annthyroid, split: {folds: 3}}
  - {name: mammography, split: {folds: 3}}
  - {name: magic, split: {test_share: 0.3}}
  - {name: campaign, split: {test_share: 0.3}}
  - {name: cover, split: {test_share: 0.3}}
select_by: average-precision
methods:
  elm: &grid
    C: {from: 2^-5, to: 2^25, times: 32}
    l: [20, 50, 150, 500]
  welm-w1: *grid
  lightgbm: {}
seeds: 1
