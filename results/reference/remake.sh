#!/usr/bin/env bash
# Remakes this folder's tables and figures. Run it from the top of the checkout, with all the data
# in ELMBENCH_DATA. With --no-run it only reports on the results that are there. Tables 1 to 4 come
# from the shipped results.
set -euo pipefail

if [[ ${1:-} != --no-run ]]; then
    for config in keel_binary mnist cifar10 youtube8m fan_in figures cost_sensitive sparse_faces; do
        elmbench run "$config"
    done
fi

save() {
    local file=results/reference/$1
    shift
    elmbench report "$@" --out "$file"
}

for number in 1 2 3 4; do
    save "table$number.md" --results reference --table "$number" --compare
done
for number in 3 4; do
    save "table$number-test-fold.md" --results reference --table "$number" --compare \
        --selection test-fold
done
save table3-time.md --table 3 --metric time
for number in 7 9; do
    save "table$number.md" --table "$number" --compare
done
save table9-balanced-accuracy.md --table 9 --metric balanced-accuracy --select-by balanced-accuracy
save fan-in.md --results results/fan_in
# fan_in has all three samples, so these can be remade without the long runs of Tables 7 and 9.
for number in 5 6 8; do
    save "table$number.md" --results results/fan_in --table "$number" --compare
done
save figure2.png --results results/fan_in --figure 2
for number in 1 3 4 5; do
    save "figure$number.png" --figure "$number" --selection test-mean
done

costs=(--results results/cost_sensitive --selection validated)
for metric in data cost gmean class-accuracy rejection time; do
    save "cost-sensitive/$metric.md" "${costs[@]}" --metric "$metric"
done
save cost-sensitive/threshold.png "${costs[@]}" --figure threshold
save cost-sensitive/training-size.png "${costs[@]}" --figure training-size \
    --method d-elm --method cs-svm --method cs-elm --method cs-d-elm --method reject-by-cost

faces=(--results results/sparse_faces --method relm-loo --method src --method elm-src --method ea-src)
for metric in accuracy query-time src-share; do
    save "sparse-faces/$metric.md" "${faces[@]}" --metric "$metric" --selection validated
done
save sparse-faces/gate.png "${faces[@]}" --method ea-src-gates --figure gate
