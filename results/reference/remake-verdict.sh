#!/usr/bin/env bash
# Remakes verdict/ and auto-welm/. Run it from the top of the checkout, with KEEL's official folds in
# ELMBENCH_DATA. With --no-run it only reports on the results that are there.
set -euo pipefail

if [[ ${1:-} != --no-run ]]; then
    for config in keel_binary keel_binary_validated auto_welm peers peers_tuned \
        verdict/{validated,readings,random_search,convergence}; do
        elmbench run "$config"
    done
fi

# The scores, and beside them the significance tests.
save() {
    local stem=results/reference/$1
    shift
    elmbench report "$@" --out "$stem.md"
    elmbench report "$@" --stats --out "$stem-tests.md"
}

# The first folder with a label keeps it, so de-welm is always the one with the most seeds.
paper=(--method=de-welm --method={elm,welm-w1,welm-w2,bwelm,pso-welm})
tested=(--results=results/{verdict_validated,keel_binary})
validated=(--results=results/{verdict_validated,keel_binary_validated})
save verdict/gains-validated "${validated[@]}" "${paper[@]}" --selection validated --compare
save verdict/small-grid-validated --results results/verdict_validated --selection validated
for rule in test-mean test-fold; do
    save "verdict/gains-$rule" "${tested[@]}" "${paper[@]}" --selection "$rule" --compare
    save "verdict/small-grid-$rule" --results results/verdict_validated --selection "$rule"
    save "verdict/readings-$rule" --results results/verdict_readings --selection "$rule"
    save "verdict/random-search-$rule" --results=results/{keel_binary,verdict_random_search} \
        --method de-welm --method random-search --selection "$rule"
done
save verdict/convergence-fitness --results results/verdict_convergence --metric fitness
save verdict/convergence-gmean --results results/verdict_convergence
elmbench report --results=results/{keel_binary_validated,peers} --figure rules --selection validated \
    --table 3 --out results/reference/verdict/rules.png

save auto-welm/five-seeds --results results/auto_welm --table 3
save auto-welm/peers --results results/peers --table 3
save auto-welm/peers-tuned --results=results/{peers,peers_tuned} --table 3 --method=auto-welm \
    --method={balanced-forest,easy-ensemble,rusboost,balanced-svc,smote-logistic,weighted-boosting}+t
elmbench report --results results/peers --table 4 --out results/reference/auto-welm/multiclass.md
elmbench report --results results/peers --table 3 --metric time \
    --out results/reference/auto-welm/time.md
