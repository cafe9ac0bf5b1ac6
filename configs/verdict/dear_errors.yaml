# A reading of Liu et al. (2016), whose costs are not in the available text: cost_sensitive.yaml
# with a miss that costs 10 and a rejection that costs 1.
name: verdict_dear_errors
split: {repeats: 30, test_share: 0.3}
datasets:
  - &diabetes {name: diabetes, costs: {matrix: {positive: {negative: 10}}, rejection: 1}}
  - &heart {name: heart, costs: {matrix: {present: {absent: 10}}, rejection: 1}}
  - {name: colon, select_features: 52, costs: {matrix: {tumor: {normal: 10}}, rejection: 1}}
  - name: mushroom
    train_rows: 300
    test_rows: 1000
    costs: {matrix: {poisonous: {edible: 10}}, rejection: 1}
  - &leukemia
    name: leukemia
    select_features: 50
    costs: {matrix: {ALL-T: {ALL-B: 10, AML: 10}}, rejection: 1}
  - {<<: *diabetes, train_rows: [60, 120, 300]}
  - {<<: *heart, train_rows: [60, 120, 180]}
  - {<<: *leukemia, train_rows: [30, 40, 50]}
methods:
  d-elm: &members {l: [10, 25]}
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
