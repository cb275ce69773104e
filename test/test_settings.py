import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import parse_yaml, read_json
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.settings.layers import parse_pairs
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.study import load_study

CLEAN = "task: maze\nworld: square\nfresh_trials: true\nlearning:\n  rate: 0.001\n  bound: 1.0\n"


def loaded(content, name="mine.yaml", **typed):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_settings(name, typed)


@pytest.mark.parametrize("name", shipped("experiment"))
def test_shipped_experiments_load_and_survive_being_stored(name):
    settings = load_settings(name, {})
    assert loaded(settings.to_yaml()).stored() == settings.stored()


@pytest.mark.parametrize("name", shipped("study"))
def test_shipped_studies_have_distinct_variants(name):
    variants = load_study(name, {}).variants
    assert (
        len({json.dumps(settings.stored()) for settings in variants.values()}) == len(variants) > 1
    )


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("0.001", "1e-3").replace("1.0", "1").replace("true", "True"),
        CLEAN.replace("0.001", '"0.001"').replace("true", "yes").rstrip(),
        "---\n# café\n" + CLEAN + "\n\ntarget:\n...\n",
        CLEAN.replace("learning:\n  rate", "learning.rate").replace("  bound", "learning.bound"),
        CLEAN + "growth:\n#  steps: 30\n",
    ],
)
def test_a_file_as_people_save_it_equals_a_clean_one(content):
    assert loaded(content) == loaded(CLEAN)


def test_paths_may_have_accents_and_spaces_and_are_relative_to_the_file(monkeypatch, tmp_path):
    folder = tmp_path / "mes expériences"
    folder.mkdir()
    (folder / "la boîte, 2027-01-02.yaml").write_text(shipped("world")["square"].read_text())
    monkeypatch.setenv("HOME", str(tmp_path))
    by_file = loaded("world: la boîte, 2027-01-02.yaml\nout: ici", folder / "a.yaml")
    typed = load_settings(
        "~/mes expériences/a.yaml", {"world": "~/mes expériences/la boîte, 2027-01-02.yaml"}
    )
    assert by_file.world == typed.world
    assert (by_file.world[0].name, by_file.out) == ("la boîte, 2027-01-02", str(folder / "ici"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seed: 1\npopulaton: 3", "mine.yaml:2: populaton: unknown key; the nearest is population"),
        (
            "growth:\n  stepz: 3",
            "mine.yaml:2: growth.stepz: unknown key; the nearest is growth.steps",
        ),
        ("hidden: 3", "the nearest is layered.hidden"),
        ("seed: 1\nseed: 2", "mine.yaml:2: seed: given twice"),
        ("growth: {steps: 3}\ngrowth.steps: 4", "growth.steps: given twice"),
        ("target: .nan", "mine.yaml:1: target: should be a valid number"),
        ("target: NaN", "mine.yaml:1: target: should be a finite number"),
        ("seed: 1\nworld: [square, rect", r"mine.yaml:\d: not valid YAML"),
        ("format: 3\nnovel: 1", "mine.yaml:1: format: this release reads formats up to 2, not '3'"),
        ("search: cames", "the nearest is cmaes"),
        (
            "world: sqare",
            "mine.yaml:1: world: no world or file named 'sqare'; the nearest is square",
        ),
        ("population: 10001", "population: should be less than or equal to 10000"),
        ("growth: {genes: 1001}", "growth.genes: should be less than or equal to 1000"),
        ("population: 10000\ntrials: 101", "past the limit of 1,000,000"),
        ("", "empty"),
        ("- a", "not a mapping"),
        (b"world: caf\xe9", "not UTF-8"),
        ("a: " + "[" * 100_000, "past the limit|nesting depth"),
        ("a: &a [*a]", "past the limit"),
        ("seed: !!python/object/apply:os.getpid []", "seed: should be a valid integer"),
        *(
            (f"{key}: x", f"{key}: a file may not choose this")
            for key in ("plant", "port", "discovery", "scheduler")
        ),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_file_gets_one_line_that_names_the_place(content, message):
    with pytest.raises(NeurogenError, match=message) as error:
        loaded(content)
    assert "\n" not in str(error.value)


def test_a_file_past_the_limit_is_refused_unread():
    with Path("huge.yaml").open("wb") as file:
        file.truncate(100 * 2**20 + 1)
    with pytest.raises(NeurogenError, match="larger than the limit of 100 MB"):
        load_settings("huge.yaml", {})


def test_an_expanding_alias_is_refused():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(NeurogenError, match="past the limit"):
        loaded("\n".join(["a0: &a0 [x]", *levels]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1, "a": 2}', "a: given twice"),
        ('{"a":\n [1,', "x.json:2:5: not valid JSON"),
        ("[" * 10**5, "not valid JSON"),
    ],
    ids=["repeated", "truncated", "deep"],
)
def test_bad_json_is_refused(text, message):
    Path("x.json").write_text(text)
    with pytest.raises(NeurogenError, match=message):
        read_json(Path("x.json"))


@given(st.text("ab:-[]{},&*!?|>'\" \n#1", max_size=30))
def test_any_text_is_parsed_or_refused(text):
    with contextlib.suppress(NeurogenError):
        data, _ = parse_yaml(text, "text")
        assert json.loads(json.dumps(data)) == data  # nothing but text, lists and mappings


def test_typed_keys_win_and_are_parsed_by_the_schema():
    typed = parse_pairs(
        ["out:=2027-01-02", "cartpole.period:=2e-3", "target:=null", "link_cost:=1"]
    )
    settings = load_settings("michel_cartpole", typed)
    assert (settings.out, settings.cartpole.period, settings.target) == ("2027-01-02", 0.002, None)
    assert settings.cartpole.threshold == 0.1
    assert [w.name for w in load_settings("walker", {"world": "[ell, maze]"}).world] == [
        "ell",
        "maze",
    ]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"port": "/dev/ttyUSB0"}, "add plant:=hardware"),
        ({"plant": "hardware", "port": "x", "evaluation": "local"}, "runs by topics, not local"),
        ({"plant": "hardware", "port": "x", "task": "balancing"}, "cannot do balancing"),
        ({"resume": "true"}, "say which run"),
        ({"namespace": "my robot"}, "^namespace: "),
        ({"growth": "3"}, "^growth: "),
        ({"seed.x": "3"}, "^seed"),
        ({"task": "balancing", "world": "maze"}, "is not a robot in a world"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(typed, message):
    with pytest.raises(NeurogenError, match=message):
        load_settings(None, typed)


@pytest.mark.parametrize("name", ["maze", "michel_maze", "walker", "explore"])
def test_hardware_implies_topics_and_about_an_hour(name):
    settings = load_settings(name, {"plant": "hardware", "port": "/dev/ttyUSB0"})
    minutes = settings.generations * settings.population * settings.trials * settings.steps / 600
    assert settings.evaluation == "topics"
    assert 30 < minutes < 60
    assert (len(settings.world), settings.held_out.world) == (1, [])
    assert load_settings(name, {"plant": "hardware", "port": "x", "steps": "77"}).steps == 77
