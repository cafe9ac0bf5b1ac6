#!/usr/bin/env bash
# Remakes this folder. Run it from the top of the checkout, with the `rivals` extra installed, and with
# KEEL's official folds and tabular/ in ELMBENCH_DATA. With --no-run it only reports on the results
# that are there.
set -euo pipefail
here=results/reference/auto-welm

if [[ ${1:-} != --no-run ]]; then
    for config in auto_welm peers_larger peers peers_tuned; do
        elmbench run "$config"
    done
    OPENBLAS_NUM_THREADS=1 python benchmarks/auto_welm_design.py > $here/ablation.md
fi

report() {
    elmbench report --format markdown "$@"
    echo
}
scores=(--metric={gmean,average-precision})

{
    report --results results/auto_welm --table 3 "${scores[@]}"
    report --results results/auto_welm --table 3 "${scores[@]}" --stats --control auto-welm
} > $here/binary.md
report --results results/auto_welm --table 4 "${scores[@]}" > $here/multiclass.md
{
    report --results results/peers_larger "${scores[@]}"
    report --results results/peers_larger "${scores[@]}" --stats --control auto-welm
    report --results results/peers_larger --metric fit-time
} > $here/larger.md

others=(--method={balanced-forest,easy-ensemble,rusboost,balanced-svc,smote-logistic,weighted-boosting})
{
    report --results results/peers --table 3 "${others[@]}"
    report --results results/peers_tuned --table 3
} > $here/other-rivals.md
