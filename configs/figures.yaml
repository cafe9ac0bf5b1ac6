# What Figures 1, 3 and 4 need. Figures 2 and 5 come from mnist, cifar10 and youtube8m.
# The paper does not give these figures' C and l, so they are fixed here and nothing is selected.
name: figures
datasets: [toy, wisconsin, haberman, glass5, segment0, glass0, pima, ecoli1, glass2]
methods:
  elm: &toy {datasets: [toy], C: 2^6, l: 110}
  welm-w1: *toy
  welm-w2: *toy
  random-welm: {<<: *toy, draw: [0, 1]}

  de-small: &convergence
    method: de-welm
    datasets: [wisconsin, haberman, glass5, segment0, glass0, pima]
    C: 2^-2
    l: 110
  de-large: {<<: *convergence, C: 2^4, l: 510}

  de-welm: &restarts {datasets: [ecoli1, glass2], C: 2^6, l: 510, restart: {from: 1, to: 10, step: 1}}
  pso-welm: *restarts
  bwelm: {datasets: [ecoli1, glass2], C: 2^12, l: 510}
seeds: 1
inner_folds: 0 # no figure or table of these chooses a cell
keep_predictions: true
