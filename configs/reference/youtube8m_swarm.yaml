# PSO-WELM for the shipped Table 9: every C, at one l, because the cost grows fast with l.
name: reference_youtube8m_swarm
datasets: [youtube8m]
methods:
  pso-welm: {l: 110}
seeds: 1
inner_folds: 0
