# auto-welm on the paper's 42 sets. It has one cell, so no rule selects anything.
name: auto_welm
datasets: [keel-binary, keel-multiclass]
methods: [auto-welm]
seeds: 5
