#!/usr/bin/env bash
# Remakes the pages in verdict/ from the shipped results. Run it from the top of the checkout.
set -euo pipefail
shopt -s inherit_errexit
here=results/reference/verdict

rules=(test-mean test-fold validated)
rivals=(--method={elm,welm-w1,welm-w2,bwelm,pso-welm})

# page NAME TITLE SECTION: what the function NAME prints becomes verdict/NAME.md, but only if all of
# its reports succeed. SECTION is the part of the verdict that draws on the page.
page() {
    local body
    body=$("${1//-/_}")
    printf '# %s\n\n%s\n%s\n%s\n' "$2" \
        "These are the tables behind [the verdict](../../../docs/findings/verdict.md#$3)." \
        "[The index](../README.md) says how they were made." "$body" >"$here/$1.md"
}

scores() {
    printf '\n## %s\n\n' "$1"
    elmbench report "${@:2}" --format markdown
}

scores_and_tests() {
    scores "$@"
    printf '\n'
    elmbench report "${@:2}" --stats --format markdown
}

# against_de RULE METHOD...: DE-WELM, as shipped, is tested against each of the methods.
against_de() {
    local methods=("${@:2}")
    scores_and_tests "Under $1" --results={reference/verdict/validated,reference} --selection "$1" \
        --control de-welm --method de-welm "${methods[@]/#/--method=}"
}

gains() {
    for rule in "${rules[@]}"; do
        scores_and_tests "Under $rule" --results reference --table 3 --compare --selection "$rule" \
            --control de-welm --method de-welm "${rivals[@]}"
    done
}

small_grid() {
    for rule in "${rules[@]}"; do
        against_de "$rule" w1-de-grid w{1,2}-70-cells
    done
}

random_search() {
    for rule in "${rules[@]}"; do
        against_de "$rule" random-search
    done
}

convergence() {
    scores_and_tests "Fitness" --results reference/verdict/convergence --metric fitness
    scores_and_tests "Test Gmean" --results reference/verdict/convergence
}

readings() {
    local folders=(--results={reference/verdict/{validated,readings},reference})
    for rule in test-mean test-fold; do
        scores_and_tests "Under $rule" "${folders[@]}" --selection "$rule" --control de-welm \
            --method=de-{welm,min-max,fit-rest,fit-validation,max-1}
    done
    scores_and_tests "Under validated" --results={reference/verdict/validated,reference} \
        --selection validated --control de-min-max --method=de-{min-max,welm} "${rivals[@]}"
}

protocols() {
    scores "Perfect scores and averages" --results reference --table 3 --metric protocols
    scores "Scores that one split can give" --results reference --table 3 --metric one-split
}

page gains "Does DE-WELM beat the other methods?" de-welms-lead
page protocols "Does the published table mix two protocols?" why-the-published-numbers-differ
page small-grid "Does DE-WELM do better on a small grid?" other-ways-to-run-it
page random-search "Does evolution beat a random search?" other-ways-to-run-it
page convergence "Does DE-WELM converge in ten iterations?" convergence-and-cost
page readings "Does another reading of the paper change the result?" other-ways-to-run-it

elmbench report --results reference --table 3 --figure protocols --out $here/protocols.png
elmbench report --results reference --table 3 --figure rules --selection validated "${rivals[@]}" \
    --method={de-welm,softmax,kernel-welm,auto-welm,tuned-{forest,extra-trees,lightgbm}} \
    --no-caption --out $here/rules.png
