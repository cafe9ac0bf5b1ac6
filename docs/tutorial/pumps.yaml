name: pumps
datasets:
  - {path: pumps.csv, target: Outcome}
split: {repeats: 15, test_share: 0.25}
methods:
  mine: {method: "class_search.py:ClassSearch", C: [2^-4, 1], l: [20, 60], iterations: 3}
  de-welm: {C: [2^-4, 1], l: [20, 60]}
  welm-w1: {C: [2^4, 2^8], l: [20, 60]}
  elm: {C: [2^4, 2^8], l: [20, 60]}
  tree:
    method: sklearn.tree.DecisionTreeClassifier
    class_weight: balanced
    max_depth: [2, 3, 5, 8]
