# Readings of Figure 1's "randomly selected weights", at that figure's C and l. A method with ten
# draws is scored by its best one on the test points. Each seed has a new layer and new draws.
name: verdict_toy
datasets: [toy]
methods:
  elm: &cell {C: 2^6, l: 110}
  welm-w1: *cell
  welm-w2: *cell
  by-row: {<<: *cell, method: random-welm}
  by-row-best: {<<: *cell, method: random-welm, draw: &ten {from: 0, to: 9, step: 1}}
  by-class: {<<: *cell, method: random-welm, per: class}
  by-class-best: {<<: *cell, method: random-welm, per: class, draw: *ten}
seeds: 50
inner_folds: 0
