# The peers of peers.yaml with auto-welm's rule for the threshold, on three inner folds.
name: peers_tuned
datasets: [keel-binary]
methods:
  balanced-forest+t: &tuned {method: "peers_tuned.py:Thresholded", peer: balanced_forest}
  easy-ensemble+t: {<<: *tuned, peer: easy_ensemble}
  rusboost+t: {<<: *tuned, peer: rusboost}
  balanced-svc+t: {<<: *tuned, peer: balanced_svc}
  smote-logistic+t: {<<: *tuned, peer: smote_logistic}
  weighted-boosting+t: {<<: *tuned, peer: weighted_boosting}
seeds: 1
