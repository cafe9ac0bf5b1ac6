# A paper's experiment at a small budget: one's own method against the field's usual rivals, on
# clean and on noisy labels. Its tables and figures are made in docs/guides/compare.md.
# Needs the `rivals` extra.
name: comparison
# Each is of another family, since the tests count sets that were cut from one table as one.
datasets: [appendicitis, cleveland-0_vs_4, ecoli3, glass0, haberman, new-thyroid1, pima, vehicle1, wisconsin, yeast-2_vs_4]
label_noise: [0, 0.15, 0.3]
methods:
  mine: {method: welm, weighting: "comparison.py:weights", C: &C {from: 2^-4, to: 2^16, times: 16}, l: [20, 60]}
  elm: &grid {C: *C, l: [20, 60]}
  elm-threshold: {<<: *grid, method: elm, threshold: gmean}
  welm-w1: *grid
  ccr-elm: {C: 2, C_rare: [2, 3, 5, 8, 16, 32], l: [20, 60]}
  weighted-rvfl: *grid
  fuzzy-welm: *grid
  reduced-kernel-welm: *grid
  kernel-welm: {C: {from: 2^0, to: 2^16, times: 16}, gamma: [2^-4, 2^-1]}
  smote-elm: *grid
  under-bagging: {<<: *grid, bags: 5}
  tuned-lightgbm: {n_estimators: 15, learning_rate: 0.2, min_child_samples: 5}
inner_folds: 2
keep_predictions: true
