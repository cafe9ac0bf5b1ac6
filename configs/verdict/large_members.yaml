# A reading of Liu et al. (2016), who do not say how many nodes a member has: cost_sensitive.yaml
# with 100.
name: verdict_large_members
split: {repeats: 30, test_share: 0.3}
datasets:
  - &diabetes {name: diabetes, costs: {matrix: {positive: {negative: 5}}}}
  - &heart {name: heart, costs: {matrix: {present: {absent: 5}}}}
  - {name: colon, select_features: 52, costs: {matrix: {tumor: {normal: 5}}}}
  - name: mushroom
    train_rows: 300
    test_rows: 1000
    costs: {matrix: {poisonous: {edible: 5}}}
  - &leukemia
    name: leukemia
    select_features: 50
    costs: {matrix: {ALL-T: {ALL-B: 5, AML: 5}}}
  - {<<: *diabetes, train_rows: [60, 120, 300]}
  - {<<: *heart, train_rows: [60, 120, 180]}
  - {<<: *leukemia, train_rows: [30, 40, 50]}
methods:
  d-elm: &members {l: 100}
  cs-svm: {}
  cs-elm: *members
  cs-d-elm: *members
  reject-0.04: &rejecting {<<: *members, method: cs-d-elm, reject: margin, delta: 0.04}
  reject-tuned:
    <<: *rejecting
    datasets: [heart]
    delta: [0, 0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
seeds: 1
inner_folds: 2
select_by: cost
