# EA-SRC (Cao et al. 2016) against its parts. See docs/reference/methods.md.
name: sparse_faces
datasets:
  - {name: orl, optional: true, split: {repeats: 10, test_share: 0.5}}
  # SRC needs more atoms than the 784 pixels, even in the half of the classes that EA-SRC keeps.
  - name: mnist-pixels
    optional: true
    split: {repeats: 5, test_share: 0.3}
    train_rows: 2000
    test_rows: 1000
  - {name: movement_libras, instead_of: orl} # packaged: 15 classes of 90 inputs
methods:
  plain-elm: {method: elm-src, gate: 0} # the ELM of elm-src, answering every query
  relm-loo: {}
  src: {}
  elm-src: {}
  ea-src: {}
  ea-src-gates: {method: ea-src, gate: [0, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6]}
seeds: 3
inner_folds: 0 # no figure or table of these chooses a cell
select_by: accuracy
