# The methods of auto_welm.yaml on ten larger tables from ADBench (Han et al., 2022), as .npz files
# in the data folder's tabular/. No rows are left out. Needs the `rivals` extra.
name: peers_larger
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
methods:
  auto-welm: {}
  tuned-forest: {}
  tuned-extra-trees: {}
  tuned-lightgbm: {}
seeds: 1
