#!/usr/bin/env bash
# Remakes this folder's tables and figures from the shipped results. Run it from the top of the
# checkout. With --run it also remakes the three that need more, with all the data in ELMBENCH_DATA.
set -euo pipefail

save() {
    local file=results/reference/$1
    shift
    elmbench report "$@" --out "$file"
}

save scorecard.md --results reference --scorecard
save readings.md --results reference --readings
for number in {1..9}; do
    save "table$number.md" --results reference --table "$number" --compare
done
for number in 3 4; do
    save "table$number-test-fold.md" --results reference --table "$number" --compare \
        --selection test-fold
done
for number in 1 3 4 5; do
    save "figure$number.png" --results reference --figure "$number"
done
save pso-cells.png --results reference --table 3 --figure cells --method pso-welm
save fan-in.md --results reference/fan_in
for board in leaderboard{,-raw,-multiclass}; do
    save "$board-speed.png" --results "$board" --figure speed --no-caption
done

costs=(--results reference/cost_sensitive)
drawn=(--figure training-size)
save cost-sensitive/table1.md "${costs[@]}" --metric data
save cost-sensitive/table2.md "${costs[@]}" --metric time --method={elm,d-elm,cs-d-elm,reject-0.04}
save cost-sensitive/tables3-4.md "${costs[@]}" --metric={class-accuracy,gmean,cost,rejection}
save cost-sensitive/figures1-3.png "${costs[@]}" "${drawn[@]}" --method={d-elm,cs-d-elm}
save cost-sensitive/figures4-6.png "${costs[@]}" "${drawn[@]}" --method={cs-elm,cs-svm,cs-d-elm}
save cost-sensitive/figure7.png "${costs[@]}" --figure threshold --dataset heart
save cost-sensitive/figure8.png "${costs[@]}" "${drawn[@]}" --dataset=heart@{60,120,180} \
    --method={d-elm,cs-d-elm,reject-0.04}

faces=(--results reference/sparse_faces --method={plain-elm,relm-loo,src,elm-src,ea-src})
for metric in accuracy query-time src-share; do
    save "sparse-faces/$metric.md" "${faces[@]}" --metric "$metric"
done
save sparse-faces/gate.png "${faces[@]}" --method ea-src-gates --figure gate

if [[ ${1:-} == --run ]]; then
    for config in keel_binary fan_in reference/youtube8m{,_swarm}; do
        elmbench run "$config"
    done
    save table3-time.md --table 3 --metric time
    save figure2.png --results results/fan_in --figure 2
    save table9-balanced-accuracy.md --results=results/reference_youtube8m{,_swarm} --table 9 \
        --metric balanced-accuracy --select-by balanced-accuracy
fi
