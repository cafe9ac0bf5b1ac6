# auto-welm against the usual classifiers for imbalanced data. Needs the `peers` extra.
# Each method is one cell, so no rule selects anything: the SVC is tuned within its own fit.
name: peers
datasets: [keel-binary, keel-multiclass]
methods:
  auto-welm: {}
  balanced-forest: {method: "peers.py:balanced_forest"}
  easy-ensemble: {method: "peers.py:easy_ensemble"}
  rusboost: {method: "peers.py:rusboost"}
  balanced-svc: {method: "peers.py:balanced_svc"}
  smote-logistic: {method: "peers.py:smote_logistic"}
  weighted-boosting: {method: "peers.py:weighted_boosting"}
seeds: 5
