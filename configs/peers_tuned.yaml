# The rivals of peers.yaml, each with its threshold set for Gmean. Needs the `rivals` extra.
name: peers_tuned
datasets: [keel-binary]
methods:
  balanced-forest+t: {method: imblearn.ensemble.BalancedRandomForestClassifier, threshold: gmean}
  easy-ensemble+t: {method: easy-ensemble, threshold: gmean}
  rusboost+t: {method: rusboost, threshold: gmean}
  balanced-svc+t: {method: "peers.py:balanced_svc", threshold: gmean}
  smote-logistic+t:
    method: [sklearn.preprocessing.StandardScaler, imblearn.over_sampling.SMOTE, sklearn.linear_model.LogisticRegression]
    logisticregression__max_iter: 1000
    threshold: gmean
  weighted-boosting+t: {method: sklearn.ensemble.HistGradientBoostingClassifier, class_weight: balanced, threshold: gmean}
seeds: 1
