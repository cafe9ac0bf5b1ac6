# Other readings of the paper, under the two test rules. The default reading is
# among the shipped results, and `bounds: min-max` is in validated.yaml.
name: verdict_readings
datasets: [keel-binary]
keel_source: packaged
methods:
  de-fit-rest: {method: de-welm, fit_on: rest}
  de-fit-validation: {method: de-welm, fit_on: validation}
  de-max-1: {method: de-welm, schemes: max-1}
seeds: 1
inner_folds: 0
