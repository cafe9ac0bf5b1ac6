import pytest
from support import blobs, plan_of, write, write_keel

from elmbench.reading.yaml_file import shipped_configs
from elmbench.run.config import read_config
from elmbench.run.plan import method_grids

BASE = "datasets: [iris0]\nmethods:\n"
ELM = BASE + "  elm: {C: 1, l: 10}\n"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 10)
)


def axes(tmp_path, settings):
    return plan_of(tmp_path, f"{BASE}  welm-w1: {settings}").grids[0].axes


def test_numbers_and_ranges(tmp_path):
    found = axes(tmp_path, "{C: [1, 1e3, 2^20, 2^-2, '2**3', 1.5e-1], l: [1e2, 010]}")
    assert (found["C"], found["l"]) == ([0.15, 0.25, 1, 8, 1000, 2**20], [10, 100])
    ranges = "{C: {from: 2^-18, to: 2^50, times: 4}, l: {from: 10, to: 1000, step: 10}}"
    assert axes(tmp_path, ranges) == axes(tmp_path, "{}")


def test_labels_anchors_and_merges(tmp_path):
    text = (
        BASE + "  de-welm: &de {C: 1, l: 10}\n  other: {<<: *de, method: de-welm, l: 20}\nseeds: 3"
    )
    plan = plan_of(tmp_path, text)
    found = [(grid.label, grid.source.name, grid.axes["C"], grid.axes["l"]) for grid in plan.grids]
    assert found == [("de-welm", "de-welm", [1], [10]), ("other", "de-welm", [1], [20])]
    assert (plan.config.seeds, plan.config.name) == ([0, 1, 2], "config")


def test_paths_are_relative_to_the_config(tmp_path):
    write_keel(tmp_path / "sub" / "my" / "own.dat", *blobs())
    plan = plan_of(tmp_path / "sub", "datasets: [my/own.dat]\nmethods: [softmax]")
    assert plan.benchmarks[0].name == "own"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ELM + "seed: 1", "c.yaml:4: seed: unknown key 'seed'; did you mean 'seeds'?"),
        (ELM + "seeds: 1\nseeds: 2", "c.yaml:5: seeds: duplicate key, also on line 4"),
        (ELM + "  elm: {}", "c.yaml:4: methods.elm: duplicate key"),
        (ELM + "seeds: [1, 1]", "seeds: lists a seed twice"),
        (ELM + "seeds: 0", "seeds: must be a list or a count"),
        (ELM + "inner_folds: 1", "inner_folds: must be 0 (no validation) or at least 2"),
        (ELM + "name: ../up", "name: '../up' cannot name a folder"),
        (ELM + "split: {fold: 3}", "split.fold: unknown key 'fold'; did you mean 'folds'?"),
        (ELM + "split: {folds: 3, test_share: 0.2}", "split: give either folds"),
        (ELM + "split: {folds: 500}", "500 folds need a class of at least 500 rows"),
        (ELM + "costs: {matrix: {positiv: {negative: 2}}}", "did you mean 'positive'?"),
        (BASE + "  de-welm2: {}", "c.yaml:3: methods.de-welm2: unknown method 'de-welm2'; did you"),
        (BASE + "  elm:\n    c: 1", "c.yaml:4: methods.elm.c: unknown key 'c'; did you mean 'C'?"),
        (BASE + "  elm: {C: [1, -1]}", "methods.elm.C: must be greater than"),
        (BASE + "  elm: {C: 2^9999}", "methods.elm.C: must be a finite number"),
        (BASE + "  elm: {C: many}", "methods.elm.C: must be a number, got 'many'"),
        (BASE + "  elm: {C: []}", "methods.elm.C: must not be empty"),
        (BASE + "  elm: {C: [1, 1.0]}", "methods.elm.C: lists a value twice"),
        (BASE + "  elm: {l: 2.5}", "methods.elm.l: must be a whole number"),
        (BASE + "  elm: {l: true}", "methods.elm.l: must be a whole number"),
        (BASE + "  elm: {l: {from: 1, to: 9}}", "methods.elm.l: a range is"),
        (BASE + "  elm: {l: {from: 1, to: 1e9, step: 1}}", "more than 200,000 values"),
        (BASE + "  elm: {C: 1, l: 1e8}", "GB are available"),
        (BASE + "  elm: 3", "methods.elm: must be a mapping"),
        (BASE + "  de-welm: {bounds: wrap}", "must be 'clip' or 'min-max', got 'wrap'"),
        ("datasets: [ecoli11]\nmethods: [elm]", "datasets[0]: unknown data set 'ecoli11'; did you"),
        ("datasets: [no/such.dat]\nmethods: [elm]", "no/such.dat: no such file"),
        ("datasets: [~nobody-here/a.csv]\nmethods: [elm]", "a.csv: no such file"),
        ("datasets: [iris0, iris0]\nmethods: [elm]", "datasets[1]: two data sets are called"),
        ("datasets: [{name: iris0, lable: x}]\nmethods: [elm]", "did you mean 'label'?"),
        ("datasets: []\nmethods: [elm]", "datasets: must not be empty"),
        ("methods: [elm]", "datasets: is required"),
        ("", "expected a mapping"),
        ("datasets: [iris0\nmethods: [elm]", "c.yaml:2: not valid YAML"),
        ("methods:\n\telm: {}", "c.yaml:2: not valid YAML: a tab"),
        ("datasets: !!python/object/apply:os.getcwd []", "the tag"),
        ("datasets: &a [*a]", "aliases expand"),
        pytest.param(BOMB, "aliases expand", id="alias bomb"),
        pytest.param("a: " + "[" * 5000, "nested more than 20 deep", id="deep"),
        pytest.param("#" * 2**21, "larger than the limit of 1 MB", id="huge"),
    ],
)
def test_bad_configs_get_one_line_and_write_nothing(elmbench, tmp_path, text, message):
    answer = elmbench("run", write(tmp_path / "c.yaml", text).name)
    if "GB" in message:  # found after the plan is announced
        answer.err = answer.err.split("\n", 1)[1]
    assert message in answer.refusal()
    assert not (tmp_path / "results").exists()


def test_shipped_configs_are_valid_and_have_names_of_their_own():
    files = [read_config(path) for path in shipped_configs().values()]
    assert all(method_grids(file) for file in files)
    assert len({file.config.name for file in files}) == len(files) > 5


def test_the_papers_budget_is_the_default_grid():
    file = read_config(shipped_configs()["paper/keel_binary"])
    cells = {grid.label: sum(len(b.cells) for b in grid.blocks) for grid in method_grids(file)}
    assert len(file.config.seeds) == 10
    assert list(cells.values()) == [12, 3500, 3500, 3500, 3500, 3500, 70]
