"""A rerun makes nothing that it has, and never keeps a table that would now differ."""

import os

import pandas as pd
import pypdf
import pytest
from click.testing import CliRunner

import simstudy as ss
from simstudy.cli import main
from simstudy.engine import steps
from simstudy.workflows import keeping

SCENARIO = """
import numpy as np
import pandas as pd
import simstudy as ss

study = ss.Study(
    lambda rng, n: rng.normal(size=n), {"n": [5]}, {"mean": np.mean}, reps=20,
    theory={("mean", "estimate"): lambda n: 0},
)
FACTOR = 1

def tables(results):
    return {"made": pd.DataFrame({"value": [VALUE]}), "means": ss.summarize(results)}

def figures(results):
    return {}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scenarios").mkdir()
    return tmp_path


@pytest.fixture
def work(monkeypatch):
    """The names of the costly steps that were taken."""
    taken = []

    def counted(name, function):
        def step(*arguments):
            taken.append(name)
            return function(*arguments)

        return step

    for owner, name in (keeping, "write_outputs"), (steps, "to_dataset"), (steps, "disagreeing"):
        monkeypatch.setattr(owner, name, counted(name, getattr(owner, name)))
    return taken


def write(project, value="FACTOR", old="", new="", name="s"):
    text = SCENARIO.replace("VALUE", value).replace(old, new)
    (project / f"scenarios/{name}.py").write_text(text, encoding="utf-8")


def made_value(*options):
    done = CliRunner().invoke(main, ["reproduce", ".", "--jobs", "1", *options])
    assert done.exit_code == 0, done.output
    return pd.read_csv("outputs/s/made.csv")["value"].item()


def test_with_nothing_changed_nothing_is_computed(project, work):
    write(project)
    made_value()
    checks = (project / "outputs/checks.csv").read_bytes()
    work.clear()
    assert made_value() == 1
    assert work == []
    assert (project / "outputs/checks.csv").read_bytes() == checks

    made_value("--fresh")
    assert {"write_outputs", "to_dataset"} <= set(work)


def test_a_changed_table_is_made_again_without_reading_the_blocks(project, work):
    write(project)
    made_value()
    write(project, old="FACTOR = 1", new="FACTOR = 2")
    work.clear()
    assert made_value() == 2
    assert work == ["write_outputs"]


@pytest.mark.parametrize(
    ("value", "old", "new", "expected"),
    [
        ("results.sizes['rep']", "reps=20", "reps=10", 10),
        ("results.sizes['n']", "[5]", "[5, 6]", 2),
        ("results['estimate_theory'].item()", "lambda n: 0", "lambda n: 0.001", 0.001),
        ("int('seconds' in results)", "reps=20", "reps=20, timed=True", 1),
        ("int('true_value' in results)", "reps=20", "reps=20, truth=0", 1),
    ],
)
def test_any_change_to_the_study_reaches_its_tables(project, value, old, new, expected):
    write(project, value)
    assert made_value() != expected
    write(project, value, old, new)
    assert made_value() == expected


@pytest.mark.parametrize(
    "reading",
    [
        "int(open(f'{FACTOR}.txt').read())",
        "np.loadtxt(f'{FACTOR}.txt').item()",
        "int(__import__('os').popen(f'cat {FACTOR}.txt').read())",
    ],
)
@pytest.mark.skipif(os.name == "nt", reason="Windows has no cat")
def test_a_file_that_a_table_reads_is_followed(project, reading):
    write(project, reading)
    for number in (3, 4):
        (project / "1.txt").write_text(str(number))
        assert made_value() == number


def test_other_results_and_variables_that_a_table_reads_are_followed(project, monkeypatch):
    value = "ss.load(f'other{FACTOR}').sizes['rep'] + int(__import__('os').environ['EXTRA'])"
    write(project, value)
    for reps, extra in (3, 10), (4, 10), (4, 20):
        monkeypatch.setenv("EXTRA", str(extra))
        ss.run(ss.Study(lambda rng: rng.random(), {}, {"x": float}, reps=reps), out="other1")
        assert made_value() == reps + extra


def test_a_table_that_may_read_the_clock_is_never_kept(project):
    write(project, "time.time_ns()", "import numpy", "import time\nimport numpy")
    assert made_value() != made_value()


def test_the_results_of_a_used_scenario_are_followed(project):
    write(project, "base.sizes['rep']", "(results):", "(results, base):")
    with (project / "scenarios/s.py").open("a") as scenario:
        scenario.write("uses = ['base']\n")
    for reps in (7, 9):
        write(project, old="reps=20", new=f"reps={reps}", name="base")
        assert made_value() == reps


@pytest.mark.parametrize("name", ["made.csv", "results.nc"])
def test_a_file_that_was_altered_or_deleted_is_written_again(project, name):
    write(project)
    made_value()
    file = project / "outputs/s" / name
    original = file.read_bytes()
    for spoil in (file.unlink, lambda: file.write_text("value\n99\n")):
        spoil()
        made_value()
        assert file.read_bytes() == original


def test_other_processes_make_the_same_outputs_and_report_errors(project):
    for name in "abcs":
        write(project, name=name)
    made_value()
    alone = (project / "outputs/s/means.csv").read_bytes()
    made_value("--jobs", "2", "--fresh")
    assert (project / "outputs/s/means.csv").read_bytes() == alone

    write(project, "1 / 0")
    done = CliRunner().invoke(main, ["reproduce", ".", "--jobs", "2", "--fresh"])
    assert (done.exit_code, "s.py, line 13: ZeroDivisionError" in done.output) == (2, True)


def test_a_table_that_reads_a_later_scenarios_table_is_not_left_behind(project):
    write(project, name="z")
    write(project)
    made_value()
    write(project, "pd.read_csv('outputs/z/made.csv')['value'].item()")
    write(project, old="FACTOR = 1", new="FACTOR = 5", name="z")
    assert made_value() == 5


def test_a_word_in_a_librarys_docstring_does_not_tie_the_replicates_to_the_tables(project, work):
    write(project, "FACTOR", "FACTOR = 1", "from simstudy.claims import *\nFACTOR = 1")
    with (project / "scenarios/s.py").open("a") as scenario:
        scenario.write("def claims(results): open('c.txt').close()\n")
    for text in "ab":
        (project / "c.txt").write_text(text)
        work.clear()
        made_value()
    assert "write_outputs" in work
    assert "to_dataset" not in work


def test_the_paper_follows_its_text_its_results_and_the_fate_of_its_claims(project):
    def paper_after(value, bound, words):
        write(project, value)
        (project / "paper").mkdir(exist_ok=True)
        (project / "paper/main.typ").write_text(
            '#import "@local/simstudy:1.0.0": *\n'
            "#let value = data.s.made.first().value\n"
            f"{words} #value. #claim(same(value, {bound}))[It is as expected]."
        )
        done = CliRunner().invoke(main, ["reproduce", ".", "--jobs", "1"])
        (page,) = pypdf.PdfReader(project / "outputs/paper.pdf").pages
        return done.exit_code, page.extract_text().strip()

    holds, fails = "It is as expected.", "It is as expected (not established by this run)."
    assert paper_after("1", 1, "First") == (0, f"First 1. {holds}")
    assert paper_after("1", 2, "Second") == (1, f"Second 1. {fails}")
    assert paper_after("1", 2, "Third") == (1, f"Third 1. {fails}")
    assert paper_after("1", 1, "Third") == (0, f"Third 1. {holds}")
    assert paper_after("3", 1, "Third") == (1, f"Third 3. {fails}")
