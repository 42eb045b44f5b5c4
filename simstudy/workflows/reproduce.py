"""Running every scenario of a project, checking them as one, and writing its paper."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from simstudy.analysis.check import checks_of
from simstudy.claims.sentences import Claim, claims_table
from simstudy.errors import InputError
from simstudy.files import writable_folder
from simstudy.history import made_files
from simstudy.report.tables import with_stable_digits, write_table
from simstudy.workflows import study_tables
from simstudy.workflows.paper import rehearsal, write_paper
from simstudy.workflows.project import Project, built_in
from simstudy.workflows.runner import Runner
from simstudy.workflows.scenario import NotAScenario, Scenario

# A project with no formula still gets a checks.csv, which has only these headings.
_NO_CHECKS = pd.DataFrame(
    columns=["scenario", "measure", "mean", "mcse", "theory", "z", "threshold", "passed"]
)


@dataclass(frozen=True)
class Findings:
    """What a project's scenarios gave.

    Attributes:
        checks: The tests of exact formulas, or None if there is no formula.
        claims: The scenarios' tested sentences.
        problems: A sentence for each method or measure that never gave a value.
        tables: The files of the tables that the paper reads.
        figures: The files of its figures.
    """

    checks: pd.DataFrame | None
    claims: list[Claim]
    problems: list[str]
    tables: list[Path]
    figures: list[Path]


@dataclass(frozen=True)
class Reproduction:
    """The findings, every claim of the scenarios and the paper, and the PDF if there is one."""

    findings: Findings
    claims: pd.DataFrame
    paper: Path | None


def reproduce(
    project: Project, out: Path, quick: bool, announce: Callable[[str], None], **options: Any
) -> Reproduction:
    """Run every scenario of a project, and write its tables, figures and paper.

    Args:
        project: The project.
        out: The folder to write to.
        quick: Whether to make a draft, with fewer replicates.
        announce: A function that is called with a line of text at each step.
        **options: The keywords to pass to `Runner`.
    """
    source = project.paper_file()
    paper = out / "paper.pdf"
    with nullcontext() if source is None else rehearsal(source, paper):
        findings = run_scenarios(project, out, quick, announce, **options)
    claims = findings.claims
    if source is not None:
        announce("paper ...")
        claims = claims + write_paper(source, paper, findings.tables, findings.figures, quick)
    table = claims_table(claims)
    write_table(table, out / "claims.csv")
    return Reproduction(findings, table, None if source is None else paper)


def would_alter_a_paper(scenario: Scenario, out: Path) -> bool:
    """Whether running a scenario into `out` would replace what a paper there was written from."""
    if not (out / "claims.csv").exists():
        return False
    in_the_paper = set(built_in())
    if (out / "studies.csv").exists():
        in_the_paper |= set(pd.read_csv(out / "studies.csv", dtype=str)["scenario"])
    return not in_the_paper.isdisjoint({scenario.name, *scenario.uses})


def run_scenarios(
    project: Project, out: Path, quick: bool, announce: Callable[[str], None], **options: Any
) -> Findings:
    """The part of `reproduce` before the paper: run and check the scenarios, and save tables."""
    runner = Runner(out, quick, stable_digits=True, **options)
    files = list(project.scenario_files().values())
    writable_folder(out)
    # All are loaded first, so that a mistake in the last one shows before any time is spent.
    scenarios = _load_all(files, runner, announce)
    outputs = runner.run_all(scenarios, announce)
    for folder in sorted(out.iterdir()):
        if folder.name not in outputs and made_files(folder):
            announce(f"{folder} is from no scenario of this project, so it was left as it was.")

    checks = checks_of({name: each.evidence for name, each in outputs.items()})
    studies = {each.name: each.study for each in scenarios if each.study is not None}
    failed = {name: each.failed for name, each in outputs.items()}
    overviews = {
        out / "checks.csv": _NO_CHECKS if checks is None else with_stable_digits(checks),
        out / "studies.csv": study_tables.sizes(studies, failed),
        out / "grids.csv": study_tables.grids(studies),
    }
    for path, table in overviews.items():
        write_table(table, path)

    claims: list[Claim] = []
    problems: list[str] = []
    tables = list(overviews)
    figures: list[Path] = []
    for name, each in outputs.items():
        claims += each.claims
        tables += each.table_files
        if shared := set(figures) & set(each.figure_files):
            raise InputError(f"Two scenarios draw {shared.pop()}. Rename that figure of {name}.")
        figures += each.figure_files
        problems += [f"{name}: {problem}" for problem in each.problems]
    return Findings(checks, claims, problems, tables, figures)


def _load_all(files: list[Path], runner: Runner, announce: Callable[[str], None]) -> list[Scenario]:
    """Load the project's scenarios, and pass over its modules of helpers."""
    scenarios = []
    for file in files:
        try:
            scenarios.append(runner.load(file))
        except NotAScenario:
            announce(f"{file} defines no study, so it is taken as a module of helpers.")
    if not scenarios:
        raise InputError(f"No file in {files[0].parent} defines `study`.")
    return scenarios
