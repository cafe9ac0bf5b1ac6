#!/usr/bin/env bash
# Remakes verdict/ and auto-welm/. Run it from the top of the checkout, with KEEL's official folds in
# ELMBENCH_DATA. With --no-run it only reports on the results that are there.
set -euo pipefail

if [[ ${1:-} != --no-run ]]; then
    for config in keel_binary keel_binary_validated peers peers_tuned auto_welm development \
        verdict/{seeds,validated,readings,random_search,convergence}; do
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
peers=(--method={balanced-forest,easy-ensemble,rusboost,balanced-svc,smote-logistic,weighted-boosting})
for rule in test-mean test-fold validated; do
    gains=(--results=results/{verdict_seeds,keel_binary})
    [[ $rule == validated ]] && gains=(--results=results/{verdict_validated,keel_binary_validated})
    save "verdict/gains-$rule" "${gains[@]}" "${paper[@]}" --selection "$rule" --compare
    save "verdict/small-grid-$rule" --results results/verdict_validated --selection "$rule"

    defaults=(--results results/keel_binary_validated --selection "$rule")
    save "verdict/readings-$rule" "${defaults[@]}" --results results/verdict_readings \
        --method=de-{welm,min-max,fit-rest,fit-validation,max-1}
    save "verdict/pso-iterations-$rule" "${defaults[@]}" --results results/verdict_readings \
        --method=pso-{welm,100}
    save "verdict/random-search-$rule" "${defaults[@]}" --results results/verdict_random_search \
        --method={de-welm,random-search}
done
save verdict/best-reading-validated --results=results/{verdict_readings,keel_binary_validated} \
    --method=de-min-max "${paper[@]:1}" --selection validated
elmbench report --results results/verdict_seeds --selection test-mean --spread \
    --out results/reference/verdict/seeds.md
save verdict/convergence-fitness --results results/verdict_convergence --metric fitness
save verdict/convergence-gmean --results results/verdict_convergence
elmbench report --results=results/{verdict_validated,keel_binary_validated,peers} --figure rules \
    "${paper[@]}" --method={softmax,auto-welm} "${peers[@]}" --selection validated --table 3 \
    --out results/reference/verdict/rules.png

save auto-welm/peers --results results/peers --table 3
save auto-welm/peers-tuned --results=results/{peers,peers_tuned} --table 3 --method=auto-welm \
    "${peers[@]/%/+t}"
save auto-welm/tuned-forest --results results/auto_welm --table 3
elmbench report --results results/auto_welm --table 3 --metric time \
    --out results/reference/auto-welm/tuned-forest-time.md
elmbench report --results results/peers --table 4 --out results/reference/auto-welm/multiclass.md
elmbench report --results results/peers --table 3 --metric time \
    --out results/reference/auto-welm/time.md
elmbench report --results results/development --out results/reference/auto-welm/development.md
