# Table 4 read as accuracy, with each cell chosen by accuracy too. The grids are those of
# keel_multiclass.yaml. The other readings of that table score the shipped cells anew:
# Gmean under test-fold, under validated, on fold 1 alone and pooled; accuracy; balanced accuracy;
# Gmean of the largest class against the rest; and Gmean without the classes that are never found.
# A reading explains a row if the seven methods lie within 2 points of the paper on average.
name: verdict_accuracy
datasets: [keel-multiclass]
keel_source: official
methods:
  softmax: {}
  elm: {}
  welm-w1: {}
  welm-w2: {}
  bwelm: {l: [10, 20, 30, 50, 70, 100, 150, 200, 300, 500]}
  pso-welm: {C: {from: 2^-6, to: 2^6, times: 16}, l: [10, 110, 310, 910]}
  de-welm: {}
seeds: 1
inner_folds: 0
select_by: accuracy
