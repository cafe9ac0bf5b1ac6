# The comparisons of Liu et al. (2016): 30 repeats and 100 voters. See docs/reference/methods.md.
name: cost_sensitive
notes:
  - The costs are elmbench's; the paper's values were not recovered
  - The paper's Protein set could not be identified, and is left out
split: {repeats: 30, test_share: 0.3}
datasets:
  - &diabetes {name: diabetes, optional: true, costs: &positive {matrix: {positive: {negative: 5}}}}
  - &heart {name: heart, optional: true, costs: {matrix: {present: {absent: 5}}}}
  - {name: colon, optional: true, select_features: 52, costs: {matrix: {tumor: {normal: 5}}}}
  - name: mushroom
    optional: true
    train_rows: 300
    test_rows: 1000
    costs: {matrix: {poisonous: {edible: 5}}}
  - &leukemia {name: leukemia, optional: true, select_features: 50, costs: {}}
  - {<<: *diabetes, train_rows: [60, 120, 300]}
  - {<<: *heart, train_rows: [60, 120, 180]}
  - {<<: *leukemia, train_rows: [30, 40, 50]}

  # Packaged sets, for when the data folder has no genes/. Pima is the Diabetes set.
  - &pima {name: pima, instead_of: diabetes, costs: *positive}
  - {<<: *pima, train_rows: [60, 120, 300]}
  - {name: wisconsin, instead_of: heart, costs: *positive}
  - {name: new-thyroid, instead_of: leukemia, costs: {}}
keel_source: packaged
methods:
  elm: {C: 2^50, l: &nodes [10, 25]}
  v-elm: {l: *nodes}
  d-elm: {l: *nodes}
  cs-svm: {}
  cs-elm: {l: *nodes}
  cs-d-elm: {l: *nodes}
  reject-0.04: {method: cs-d-elm, l: *nodes, reject: margin, delta: 0.04}
  reject-tuned:
    method: cs-d-elm
    l: *nodes
    reject: margin
    delta: [0, 0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
  reject-by-cost: {method: cs-d-elm, l: *nodes, reject: cost}
seeds: 1
inner_folds: 2
select_by: cost
