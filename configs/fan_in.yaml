# How much the saturated sigmoid costs on hundreds of inputs. See docs/findings/verdict.md.
name: fan_in
datasets: [mnist, cifar10, youtube8m]
methods:
  elm: &grid {C: {from: 2^-10, to: 2^20, times: 4}, l: {from: 100, to: 1000, step: 100}}
  elm-fan-in: {<<: *grid, method: elm, weight_scale: fan-in}
  welm-w1: *grid
  welm-w1-fan-in: {<<: *grid, method: welm-w1, weight_scale: fan-in}
  welm-w2: *grid
  welm-w2-fan-in: {<<: *grid, method: welm-w2, weight_scale: fan-in}
seeds: 1
inner_folds: 0 # as in the paper's tables, which these stand beside
