"""Typesetting a project's paper, and judging its claims."""

import json
import re
import shutil
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import typst

import simstudy as ss
from simstudy import claims
from simstudy.engine.computing.usage import FileDigests
from simstudy.engine.storing.fingerprint import Fingerprint
from simstudy.engine.storing.packages import package_digest
from simstudy.errors import InputError, StudyWarning
from simstudy.files import replacing
from simstudy.workflows.paper_data import number_from, paper_data

_LIBRARY = Path(__file__).parents[1] / "report" / "typst"
_PACKAGES = "typst"  # This folder is beside the PDF.
# Typst looks here for "@local/simstudy:1.0.0", under the folder that it is given for packages.
_PACKAGE = "local/simstudy/1.0.0"
_MARKS = "not-established.txt"


def write_paper(
    source: Path, pdf: Path, tables: Iterable[Path], figures: Iterable[Path], draft: bool
) -> list[claims.Claim]:
    """Typeset a project's paper, and return its claims.

    Args:
        source: The project's `paper/main.typ`.
        pdf: The file to write.
        tables: The saved tables that the paper may use, all under the PDF's folder.
        figures: The saved figures that it may use.
        draft: Whether to mark the paper as a draft.
    """
    package = pdf.parent / _PACKAGES / _PACKAGE
    _write_package(package, pdf.parent, list(tables), list(figures), draft)
    # Claims are judged only after typesetting. The first pass marks those that failed last time,
    # so a second is needed only if that has changed.
    old_marks = _last_marks(package)
    try:
        compiler = _compiler(source, pdf)
        content, notes = _typeset(compiler, old_marks)
        stated = json.loads(compiler.query("<simstudy-claim>", field="value"))
        judged = [_judged(each) for each in stated]
        marks = "\n".join(each["sentence"] for each, holds in zip(stated, judged) if not holds)
        if marks != old_marks:
            content, _ = _typeset(compiler, marks)
            (package / _MARKS).write_bytes(marks.encode())
    except typst.TypstError as error:
        data = json.loads((package / "results.json").read_bytes())["data"]
        message = _in_one_line(error, source) + _suggested_name(error.message, data)
        raise InputError(f"{message} The PDF was not written.") from error
    for note in notes:
        warnings.warn(_in_one_line(note, source), StudyWarning, stacklevel=2)

    with replacing(pdf) as scratch:
        scratch.write_bytes(content)
    return judged


@contextmanager
def rehearsal(source: Path, pdf: Path) -> Iterator[None]:
    """Typeset the paper with the last run's results, in a thread, while the body of `with` runs.

    The PDF and any error are thrown away. But Typst remembers its work by the contents of what it
    read, so `write_paper` then takes a moment if the results turn out to be the same.
    """
    package = pdf.parent / _PACKAGES / _PACKAGE
    with ThreadPoolExecutor(1) as thread:
        if package.is_dir():
            marks = _last_marks(package)
            thread.submit(lambda: _typeset(_compiler(source, pdf), marks))
        yield


def _compiler(source: Path, pdf: Path) -> typst.Compiler:
    # The paper is compiled where it stands, so that an error names the author's own file.
    return typst.Compiler(source, root=source.parents[1], package_path=pdf.parent / _PACKAGES)


def _typeset(compiler: typst.Compiler, marks: str) -> tuple[bytes, list[typst.TypstWarning]]:
    """The PDF and Typst's warnings. Each line of `marks` is a claim to mark as not established."""
    inputs = {"not-established": marks}
    content, notes = compiler.compile_with_warnings(format="pdf", timestamp=0, sys_inputs=inputs)
    assert isinstance(content, bytes)
    return content, notes


def _last_marks(package: Path) -> str:
    """The sentences of the claims that failed in the last run on these results, one on a line."""
    file = package / _MARKS
    return file.read_bytes().decode(errors="replace") if file.is_file() else ""


def _write_package(
    folder: Path, out: Path, tables: list[Path], figures: list[Path], draft: bool
) -> None:
    """Write the library with the results inside it, since a package can read only its own files."""
    # Reading the tables takes as long as typesetting, so it is skipped if only the text changed.
    digest = FileDigests()
    sources = [(str(file), digest(str(file))) for file in [*tables, *figures]]
    made_from = Fingerprint()([sources, draft, package_digest("simstudy")])

    def stamp() -> str:
        return f"{made_from} {digest(str(folder / 'results.json'))}"

    stamp_file = folder / "stamp.txt"
    if stamp_file.is_file() and stamp_file.read_text(encoding="utf-8") == stamp():
        return

    shutil.rmtree(folder, ignore_errors=True)
    (folder / "figures").mkdir(parents=True)
    for file in _LIBRARY.iterdir():
        shutil.copyfile(file, folder / file.name)
    for file in figures:
        shutil.copyfile(file, folder / "figures" / file.name)
    results = {
        "data": paper_data(out, tables),
        "figures": [file.stem for file in figures],
        "draft": draft,
        "simstudy-version": ss.__version__,
    }
    (folder / "results.json").write_text(json.dumps(results, allow_nan=False), encoding="utf-8")
    stamp_file.write_text(stamp(), encoding="utf-8")


def _judged(stated: dict[str, Any]) -> claims.Claim:
    """Judge one claim that the paper has stated."""
    outcome = _outcome(stated["test"])
    return claims.claim(outcome, stated["sentence"], check_words=stated["check_words"])


def _outcome(test: dict[str, Any]) -> claims.Outcome:
    """Carry out a test that claims.typ has described."""
    numbers = [number_from(each) for each in test.get("estimates", ())]
    match test["test"]:
        case "above":
            return claims.above(*numbers)
        case "positive":
            return claims.positive(*numbers)
        case "negative":
            return claims.negative(*numbers)
        case "falling":
            return claims.falling(numbers)
        case "within":
            return claims.within(numbers[0], test["value"], test["tolerance"])
        case "same":
            return claims.same(test["found"], test["expected"])
        case _:  # The only other test is "at_least", which also stands for "every".
            return claims.at_least(test["count"], map(_outcome, test["parts"]))


def _in_one_line(problem: typst.TypstError | typst.TypstWarning, source: Path) -> str:
    """Typst's message, with the places in the author's own files that led to it."""
    # Each place is drawn as "┌─ FILE:LINE:COLUMN". The name of a package's file starts with "@".
    first_problem = re.split(r"\n(?=error: )", problem.diagnostic)[0]
    steps = [step for step in first_problem.split("\nhelp: ") if "while including" not in step]
    found = re.findall(r"┌─ ([^@].*):(\d+):\d+$", "\n".join(steps), re.MULTILINE)
    places = list(dict.fromkeys(f"{file}, line {line}" for file, line in found)) or [str(source)]

    message = problem.message.removeprefix("assertion failed: ").rstrip(".")
    hints = "".join(f" Hint: {hint}." for hint in problem.hints)
    callers = f" It was reached from {places[-1]}." if len(places) > 1 else ""
    return f"{places[0]}: {message}.{hints}{callers}"


def _suggested_name(message: str, data: dict[str, Any]) -> str:
    """If the paper has asked for a name that `data` lacks, a sentence that offers a near one."""
    missing = re.fullmatch(r'dictionary does not contain key "(.*)"', message)
    places = {name: f"data.{name}" for name in data}
    for scenario, tables in data.items():
        if isinstance(tables, dict):
            places |= {name: f"data.{scenario}.{name}" for name in tables}
    near = get_close_matches(missing[1], places, n=1) if missing else []
    return f" Did you mean {places[near[0]]}?" if near else ""
