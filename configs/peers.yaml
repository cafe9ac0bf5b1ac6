# auto-welm against the usual classifiers for imbalanced data. Needs the `rivals` extra.
# Each method is one cell, so no rule selects anything: the SVC is tuned within its own fit.
name: peers
datasets: [keel-binary, keel-multiclass]
methods:
  auto-welm: {}
  balanced-forest: {method: imblearn.ensemble.BalancedRandomForestClassifier}
  easy-ensemble: {}
  rusboost: {}
  balanced-svc: {method: "peers.py:balanced_svc"}
  smote-logistic:
    method: [sklearn.preprocessing.StandardScaler, imblearn.over_sampling.SMOTE, sklearn.linear_model.LogisticRegression]
    logisticregression__max_iter: 1000
  weighted-boosting: {method: sklearn.ensemble.HistGradientBoostingClassifier, class_weight: balanced}
seeds: 5
