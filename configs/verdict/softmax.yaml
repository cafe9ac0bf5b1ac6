# Readings of the paper's Softmax, of which it says only that lambda runs from -8 to 3.
name: verdict_softmax
datasets: [keel-binary]
keel_source: official
methods:
  softmax: {}
  standard: {method: softmax, scaling: standard}
  unscaled: {method: softmax, scaling: none}
  powers-of-2: {method: softmax, lambda: {from: 2^-8, to: 2^3, times: 2}}
  balanced: {method: softmax, balanced: true}
  balanced-standard: {method: softmax, balanced: true, scaling: standard}
  balanced-unscaled: {method: softmax, balanced: true, scaling: none}
seeds: 1 # nothing in it is random
inner_folds: 0
