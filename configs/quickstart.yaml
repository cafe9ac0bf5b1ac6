# All seven methods of Table 3 on four small sets, with small grids.
name: quickstart
datasets: [ecoli1, glass2, haberman, yeast-2_vs_4]
methods:
  softmax: {lambda: [1e-6, 1e-4, 1e-2]}
  elm: &grid {C: {from: 2^-6, to: 2^24, times: 4}, l: [10, 50, 110, 210]}
  welm-w1: *grid
  welm-w2: *grid
  bwelm: {C: [2^6, 2^12], l: [50, 110]}
  pso-welm: {C: [1, 2^6], l: 110, iterations: 10}
  de-welm: {C: [1, 2^6], l: [10, 110]}
seeds: 1
inner_folds: 3
