# DE-WELM at the paper's whole budget: its full grid, with ten seeds.
name: verdict_seeds
datasets: [keel-binary]
methods: [de-welm]
seeds: 10
