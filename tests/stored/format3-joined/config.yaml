name: mine
datasets: [glass0, haberman, zoo-3]
keel_source: packaged
methods: {mine: {method: welm-w1, C: [1, 1024], l: 20}}
seeds: 2
