"""The command line: it parses, calls and prints. Heavy imports wait until a command runs."""

import gc
import io
import json
import shlex
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simstudy as ss
from simstudy.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from simstudy.workflows.outputs import Outputs

_MOST_ROWS = 60  # A longer table is cut short in the terminal.
_MOST_CHECKS = 20  # Among more checks than this, those that passed their test are not printed.
_CONSTANTS = {"true": True, "false": False, "none": None}
_PATH = click.Path(path_type=Path)


class _Commands(click.Group):
    """The group of commands, which turns an error into one message and an exit status.

    The status is 1 for a result that is not sound, 2 for bad input, and 130 after an interrupt.
    """

    def main(self, *arguments: Any, **options: Any) -> Any:
        # Redirected output on Windows has an encoding without Greek letters.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        warnings.showwarning = lambda message, *_, **__: _note(f"Warning: {message}")
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            _note("Interrupted. The same command, without --fresh, goes on from the finished work.")
            sys.exit(130)
        except BrokenPipeError:
            raise  # Click ends quietly when a reader such as `head` has closed the pipe.
        except (InputError, OSError) as error:
            _note(f"Error: {error}")
            sys.exit(2)


def _spare_the_collector() -> None:
    """Tell the garbage collector to skip the libraries just imported, which last until the end.

    This must come before any user's code, whose open files have to be closed when Python exits.
    """
    gc.freeze()


def _note(text: str) -> None:
    """Print to standard error, which keeps remarks apart from results."""
    click.echo(text, err=True)


def _show(title: str, table: "pd.DataFrame | ss.JournalTable") -> None:
    """Print a table under its title, unless it has no rows."""
    from simstudy.report.tables import readable

    if isinstance(table, ss.JournalTable):
        click.echo(f"{title}\n{table}\n")
    elif len(table) > 0:
        text = readable(table.head(_MOST_ROWS)).to_string(index=False)
        if len(table) > _MOST_ROWS:
            text += f"\n... and {len(table) - _MOST_ROWS:,} more rows"
        click.echo(f"{title}\n{text}\n")


def _show_checks(checks: "pd.DataFrame | None") -> bool:
    """Print the checks, which are None if there were none to make. Return whether all is well."""
    from simstudy.analysis.check import verdict
    from simstudy.analysis.tables import column_name

    if checks is None:
        click.echo(verdict(checks))
        return True
    was_tested = checks[column_name(checks, "z")].notna()
    shown = checks if len(checks) <= _MOST_CHECKS else checks[~(checks["passed"] & was_tested)]
    _show("Checks", shown.drop(columns=column_name(checks, "threshold")).dropna(axis=1, how="all"))
    click.echo(verdict(checks))
    return bool(checks["passed"].all() and was_tested.any())


def _show_claims(claims: "pd.DataFrame", enforced: bool = True) -> bool:
    """Print how the claims fared. Return False if they are `enforced` and one is unsupported."""
    unsupported = claims[~claims["passed"]]
    if enforced:
        for claim in unsupported.itertuples():
            click.echo(f'Not established, because {claim.problem}: "{claim.claim}"')
    if len(claims):
        click.echo(f"The results bear out {claims['passed'].sum()} of {len(claims)} claims.")
    if not enforced and not unsupported.empty:
        click.echo("A draft may have too few replicates to settle the others. Run without --quick.")
    return unsupported.empty or not enforced


def _value(text: str) -> Any:
    """A number, True, False or None if it reads as one, and otherwise the text."""
    text = text.strip()
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    return text


def _settings(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[Any]]:
    """Parse the uses of an option such as `--set n=20,50` into each name's list of values."""
    settings = {}
    for text in given:
        name, _, values = text.partition("=")
        if not name or not values:
            raise click.BadParameter("write NAME=VALUE, such as n=20.")
        settings[name.strip()] = [_value(value) for value in values.split(",")]
    return settings


# Several commands share these options.
_out = click.option(
    "--out", type=_PATH, metavar="DIR", help="The output folder.  [default: outputs]"
)
_seed = click.option("--seed", type=int, help="A seed in place of the study's own.")
_jobs = click.option(
    "--jobs", type=int, default=-1, help="Worker processes.  [default: every core]"
)
_scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
_fresh = click.option("--fresh", is_flag=True, help="Compute everything again; reuse nothing.")
_set = click.option(
    "--set",
    "grid",
    multiple=True,
    callback=_settings,
    metavar="NAME=A,B",
    help="A parameter's values.",
)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(ss.__version__, prog_name="simstudy")
def main() -> None:
    """Monte Carlo simulation studies that check themselves against theory."""


@main.command()
@click.argument("folder", type=_PATH, required=False, metavar="[DIR]")
@click.option("--quick", is_flag=True, help="A draft from fewer replicates, in outputs/quick.")
@_jobs
@_seed
@_scheduler
@_fresh
@_out
def reproduce(folder: Path | None, quick: bool, out: Path | None, **options: Any) -> None:
    """Run a project's scenarios, check them and write its paper. With no DIR, the ridge paper."""
    from simstudy.workflows.project import Project
    from simstudy.workflows.reproduce import reproduce

    _spare_the_collector()
    if folder is None and out is None and Project(Path()).is_a_users():
        raise InputError(
            "This folder is a project. Reproduce it with `simstudy reproduce .`, or give the ridge "
            "paper a folder of its own with --out."
        )
    if out is None:
        out = (folder or Path()) / "outputs"
        if quick:
            out = out / "quick"
    project = Project.built_in() if folder is None else Project(folder)
    done = reproduce(project, out, quick, _note, **options)

    for problem in done.findings.problems:
        click.echo(problem)
    checks_pass = _show_checks(done.findings.checks)
    # A draft has too few replicates to settle every claim, so it only marks those in the paper.
    claims_pass = _show_claims(done.claims, enforced=not quick)
    paper = f"{done.paper}, " if done.paper else ""
    click.echo(f"Wrote {paper}{out / 'checks.csv'}, {out / 'claims.csv'} and {out / 'figures'}.")
    sys.exit(0 if checks_pass and claims_pass and not done.findings.problems else 1)


@main.command()
@click.argument("scenario", metavar="NAME_OR_FILE")
@click.option("--reps", type=int, help="Replicates per cell.")
@_seed
@_set
@click.option("--mcse", type=float, help="Size each cell for this standard error, from a pilot.")
@click.option("--max-reps", type=int, help="The most replicates that --mcse may ask for.")
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="Time limit for a method on a replicate."
)
@_jobs
@_scheduler
@_fresh
@_out
def run(
    scenario: str, reps: int | None, grid: dict[str, Any], out: Path | None, **options: Any
) -> None:
    """Run one scenario; print its summary and its checks."""
    from simstudy.claims.sentences import claims_table
    from simstudy.workflows.reproduce import would_alter_a_paper
    from simstudy.workflows.runner import Runner

    _spare_the_collector()
    runner = Runner(out or Path("outputs"), **options)
    loaded = runner.load(scenario, reps, grid)
    if would_alter_a_paper(loaded, runner.out):
        _note(f"{runner.out} holds a paper and its tables, so this run gets a folder of its own.")
        runner = Runner(runner.out / "runs", **options)
    outputs = runner.run(loaded)
    folder = runner.out / loaded.name
    for name, table in outputs.tables.items():
        _show(name, table)
    results_pass = loaded.study is None or _show_results(loaded.study, outputs, folder)
    claims_pass = _show_claims(claims_table(outputs.claims))
    click.echo(f"Wrote {folder} and {runner.out / 'figures'}.")
    sys.exit(0 if results_pass and claims_pass else 1)


def _show_results(study: "ss.Study", outputs: "Outputs", folder: Path) -> bool:
    """Print and save a study's summary and checks. Return whether all is well."""
    from simstudy.analysis.check import checks_of
    from simstudy.history import note_made
    from simstudy.report.study_report import baseline_comparisons, heavy_quantiles

    results = ss.load(folder)
    summary = ss.summarize(results)
    checks = checks_of(outputs.evidence)
    for name, table in {"summary.csv": summary, "checks.csv": checks}.items():
        if table is not None:
            ss.write_table(table, folder / name)
            note_made(folder, [folder / name])

    _show("Summary (MCSE in brackets)", summary)
    _show("Quantiles, where tails are too heavy for a mean", heavy_quantiles(results, summary))
    problems = outputs.problems
    if study.baseline and not (outputs.tables or problems):
        _show("Paired comparisons", baseline_comparisons(results))
    _show("Failures (see `simstudy replay --help`)", ss.failures(results))
    for problem in problems:
        click.echo(problem)
    return _show_checks(checks) and not problems


@main.command()
@click.argument("scenario", metavar="NAME_OR_FILE")
@click.option(
    "--cell",
    multiple=True,
    callback=_settings,
    metavar="NAME=VALUE",
    help="One for each parameter.",
)
@click.option("--rep", type=int, required=True, help="The replicate's number, from 0.")
@click.option("--estimator", help="The method to apply; without it, only the data are shown.")
@_seed
@click.option("--pdb", "debug", is_flag=True, help="Open the debugger at an error.")
def replay(
    scenario: str,
    cell: dict[str, Any],
    rep: int,
    estimator: str | None,
    seed: int | None,
    debug: bool,
) -> None:
    """Rebuild one replicate, and raise its error again."""
    import faulthandler
    import pdb
    import traceback

    from simstudy.workflows.runner import Runner

    study = Runner(Path(), seed=seed).load(scenario, grid=cell).study
    if study is None or len(study.cells) > 1:
        raise InputError("Name one cell of a study, with --cell NAME=VALUE for each parameter.")
    if sys.__stderr__:  # With the fault handler on, a crash shows the line that caused it.
        faulthandler.enable(sys.__stderr__)
    try:
        click.echo(ss.replay(study, study.cells[0], rep, estimator))
    except InputError:
        raise
    except Exception:
        traceback.print_exc()
        if debug:
            pdb.post_mortem()
        sys.exit(1)


@main.command()
@click.argument("results", type=_PATH)
@click.option("--html", is_flag=True, help="Write an interactive page in place of the PDF.")
@click.option("--out", type=_PATH, metavar="FILE", help="The file.  [default: beside the results]")
@click.option("--truth", metavar="VALUE", help="The true value, or the parameter that holds it.")
def report(results: Path, html: bool, out: Path | None, truth: str | None) -> None:
    """Turn saved results, a results.nc or its folder, into a PDF or a web page."""
    from simstudy.workflows.reporting import report

    click.echo(f"Wrote {report(results, out, html, truth)}.")


@main.command()
@click.argument("table", type=_PATH)
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("--group", metavar="COLUMN", help="Hold out rows with the same value together.")
@click.option("--time", metavar="COLUMN", help="Predict each row only from earlier ones.")
@click.option("--independent", is_flag=True, help="Look for neither groups nor a time.")
@click.option("--predict", type=_PATH, metavar="NEW_TABLE", help="Apply the model to these rows.")
@click.option("--columns", multiple=True, metavar="A,B", help="Use only these predictors.")
@click.option("--drop", multiple=True, metavar="A,B", help="Leave these columns out.")
@click.option("--categorical", multiple=True, metavar="A,B", help="Code these as categories.")
@click.option("--missing", multiple=True, metavar="CODE", help="A code for a gap, such as -999.")
@click.option("--complete-cases", is_flag=True, help="Drop each row that has a gap.")
@click.option("--sep", help="The separator, such as ';' or tab.")
@click.option("--decimal", help="The decimal mark, '.' or ','.")
@click.option("--header", type=int, metavar="LINE", help="The header's line, from 1.")
@click.option("--sheet", help="A workbook's sheet, by name or number.")
@click.option("--seed", type=int, default=0, help="The seed of the folds and subsamples.")
@click.option("--jobs", type=int, default=-1, help="The cores to use.  [default: all]")
@click.option(
    "--json", "as_json", is_flag=True, help="Print only the findings; write files only with --out."
)
@_out
def assess(table: Path, as_json: bool, out: Path | None, **options: Any) -> None:
    """Find whether a table's columns predict a target, what shrinkage gains, and a model to use."""
    from simstudy.assessment.command import assess_file

    if out is None and not as_json:
        out = Path("outputs")
    done = assess_file(table, out=out, **options)
    if as_json:
        click.echo(json.dumps(done.findings, indent=2, ensure_ascii=False))
        return
    click.echo(f"{done.assessment}\n")
    if done.predictions is not None:
        rows, file_name = done.predictions
        kind = "with 95% prediction intervals" if "lower" in rows else "as probabilities"
        best = done.assessment.best
        _show(f"PREDICTIONS\nBy {best}, {kind}. They are saved in {file_name}.", rows)
    click.echo(f"Wrote {done.folder}: report.pdf, figures and CSV tables.")


@main.command()
@click.argument("file", type=_PATH, required=False)
@click.option("--project", type=_PATH, metavar="DIR", help="Write a scenario and its paper here.")
def new(file: Path | None, project: Path | None) -> None:
    """Write a commented scenario (my_study.py by default), or a whole project, to start from."""
    from simstudy.workflows.project import write_project, write_scenario

    if project is not None and file is not None:
        raise InputError("Give a FILE or --project DIR, and not both.")
    if project is not None:
        write_project(project)
        command = f"simstudy reproduce {shlex.quote(str(project))}"
        click.echo(f"Wrote {project / 'scenarios'} and {project / 'paper'}. Next, run: {command}")
        return
    file = file or Path("my_study.py")
    if file.suffix != ".py":
        file = file.with_name(f"{file.name}.py")
    write_scenario(file)
    click.echo(f"Wrote {file}. Run it with: simstudy run {shlex.quote(str(file))}")


@main.command()
@click.argument("folder", type=_PATH, default="outputs")
@click.option("--dry-run", is_flag=True, help="Only list what would be removed.")
def clean(folder: Path, dry_run: bool) -> None:
    """Remove earlier results and the pieces stored in blocks/. The latest results stay."""
    from simstudy import history

    freed = 0
    for each in list(history.removable(folder)):
        if each.name == history.BLOCKS and history.is_unfinished(each.parent):
            click.echo(f"Kept {each}, because its run has not finished.")
            continue
        files = history.own_files(each)
        size = sum(file.stat().st_size for file in files)
        if not dry_run:
            history.remove(each, files)
        freed += size
        click.echo(f"{size / 1e6:9,.1f} MB  {each}")
    click.echo(f"{'Would free' if dry_run else 'Freed'} {freed / 1e6:,.1f} MB.")


@main.command("list")
def list_scenarios() -> None:
    """Show the built-in scenarios."""
    from simstudy.workflows.project import built_in

    for name, summary in built_in().items():
        click.echo(f"{name:<21}{summary}")
