# Your weighting on KEEL's 100 two-class sets, with the 28 cells of the leaderboard's ELMs.
name: mine
datasets: [keel-100]
split: {per_seed: true}
seeds: 1 # the first of the leaderboard's three
methods:
  mine:
    method: welm
    weighting: "mine.py:weights"
    C: {from: 2^-5, to: 2^25, times: 32}
    l: [20, 50, 150, 500]
