"""The record of what one run used, as `blocks/runs/RUN.json`.

A run's pieces are trusted only while all of it is as it was. The record is for the whole run and
not for each method, since one method may read a file into a cache that another then uses.
"""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from simstudy.engine.computing import places
from simstudy.engine.computing.usage import (
    ABSENT,
    UNSTEADY,
    FileDigests,
    Usage,
    absolute,
    exists,
    variable_digest,
)
from simstudy.engine.storing.packages import package_digest, with_requirements
from simstudy.files import replacing

# No digest equals this, so a run that used such a variable is never reused.
_ONLY_ON_WORKERS = "set only on the workers"
# These packages and modules take in nothing but their arguments, and files that Python opens.
_TRANSPARENT = {
    "simstudy", "numpy", "scipy", "numba", "pandas", "sklearn", "statsmodels", "patsy",
    "matplotlib", "mpl_toolkits", "seaborn",
    "abc", "builtins", "collections", "copy", "copyreg", "csv", "dataclasses", "enum", "fractions",
    "functools", "itertools", "json", "math", "operator", "pathlib", "re", "statistics", "string",
    "textwrap", "types", "typing", "warnings",
}  # fmt: skip


@dataclass
class Inputs:
    """When a run started, and digests of the files, environment variables and packages it used."""

    started: str = field(default_factory=lambda: datetime.now().strftime("%Y-%m-%d %H:%M"))
    files: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    copied_environment: bool = False
    called_out: bool = False
    present: dict[str, bool] = field(default_factory=dict)
    packages: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path) -> "Inputs | None":
        """The record in a file, or None if the file is absent or damaged."""
        try:
            return cls(**json.loads(file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None


def is_all_seen(packages: Iterable[str], used: Usage | Inputs) -> bool:
    """Whether a record holds everything that some code can have read.

    `packages` are those that the code names. Any but the transparent ones may read a clock, or
    read files from compiled code.
    """
    names = {package.partition(".")[0].lstrip("_") for package in packages}
    return names <= _TRANSPARENT and not (used.called_out or used.copied_environment)


class Surroundings:
    """The files, environment variables and packages as they are now.

    Args:
        words: The names that the study spells out.
        package: A function that gives a package's digest, if one is shared with other studies.
    """

    def __init__(self, words: set[str], package: Callable[[str], str] | None = None) -> None:
        # These stand in for the variables that are read from a copy, which cannot be seen.
        self.spelled_variables = words.intersection(os.environ)
        self.file = FileDigests()
        self.package = package or cache(package_digest)

    def change_since(self, inputs: Inputs) -> str | None:
        """Something that is no longer as it was, in words; or None."""
        names = set(inputs.variables)
        if inputs.copied_environment:
            names |= self.spelled_variables
        for name in sorted(names):
            if variable_digest(name) != inputs.variables.get(name, ABSENT):
                return f"the environment variable {name}"
        for path, digest in inputs.files.items():
            if self.file(path) != digest:
                return f"the contents of {path}"
        for path, existed in inputs.present.items():
            if exists(path) != existed:
                return f"the presence of {path}"
        for name, digest in inputs.packages.items():
            if self.package(name) != digest:
                return f"the package {name}"
        return None


class Recording:
    """This run's record, which grows as its tasks report what they used.

    Args:
        file: Where the record is saved.
        now: The present files, variables and packages.
        packages: The packages that the study's code names.
        texts: Every text in the study. One that names a file counts as an input even if the file is
            never seen to be opened, as happens when compiled code or another program reads it.
    """

    def __init__(
        self, file: Path, now: Surroundings, packages: Iterable[str], texts: Iterable[str]
    ) -> None:
        self._file = file
        self._now = now
        self._inputs = Inputs()
        self._packages = set(packages)
        self._written: set[str] = set()
        self._named = {path: now.file(path) for path in texts if _is_a_data_file(path)}
        self._has_grown = True

    def add(self, usage: Usage) -> None:
        """Add what one task used. A file that two tasks saw differently is marked unsteady."""
        inputs = self._inputs
        for path, digest in usage.files.items():
            if inputs.files.get(path) != digest:
                inputs.files[path] = UNSTEADY if path in inputs.files else digest
                self._has_grown = True
        self._add_variables(usage)
        if usage.called_out and not inputs.called_out:
            inputs.called_out = True
            self._has_grown = True
        if usage.packages - self._packages:
            self._packages |= usage.packages
            self._has_grown = True
        if usage.present.keys() - inputs.present.keys():
            inputs.present = usage.present | inputs.present
            self._has_grown = True
        if usage.written - self._written:
            self._written |= usage.written
            self._has_grown = True

    def _add_variables(self, usage: Usage) -> None:
        inputs = self._inputs
        names = usage.variables
        if usage.copied_environment and not inputs.copied_environment:
            names = names | self._now.spelled_variables
            inputs.copied_environment = True
            self._has_grown = True
        for name in names - inputs.variables.keys():
            # Our own value is recorded, since that is what a later run here will compare with.
            inputs.variables[name] = variable_digest(name)
            self._has_grown = True
        for name in usage.only_on_workers:
            if inputs.variables.get(name) != _ONLY_ON_WORKERS:
                inputs.variables[name] = _ONLY_ON_WORKERS
                self._has_grown = True

    def inherit(self, inputs: Inputs) -> None:
        """Take on what an earlier run used, because its estimates are being scored again."""
        usage = Usage(
            files=inputs.files,
            variables=set(inputs.variables),
            copied_environment=inputs.copied_environment,
            called_out=inputs.called_out,
            present=inputs.present,
            packages=set(inputs.packages),
        )
        self.add(usage)

    def unsteady_files(self) -> list[str]:
        """The files that changed while this run was reading them."""
        return [path for path, digest in self._read_files().items() if digest == UNSTEADY]

    def save(self) -> None:
        """Bring the file up to date. This must come before saving any piece that it vouches for."""
        # A named file that changes during the run is the run's own log or output.
        steady = {path: old for path, old in self._named.items() if self._now.file(path) == old}
        if self._has_grown or steady != self._named:
            self._named = steady
            packages = {name: self._now.package(name) for name in with_requirements(self._packages)}
            record = asdict(self._inputs) | {
                "files": self._read_files(),
                "present": self._not_written(self._inputs.present),
                "packages": packages,
            }
            with replacing(self._file) as scratch:
                scratch.write_text(json.dumps(record, indent=1, sort_keys=True), encoding="utf-8")
            self._has_grown = False

    def _read_files(self) -> dict[str, str]:
        """The digest of each file that the run read or named, and did not write."""
        return self._not_written(self._named | self._inputs.files)

    def _not_written(self, by_path: dict[str, Any]) -> dict[str, Any]:
        return {path: each for path, each in by_path.items() if absolute(path) not in self._written}


def _is_a_data_file(text: str) -> bool:
    """Whether a text is the path of a file of the user's that is not Python code."""
    # Code counts by its fingerprint, so that a new comment in it makes nothing stale.
    is_file = os.path.isfile(text)  # noqa: PTH113 (a Path raises if the text is too long for one)
    return is_file and not text.endswith(".py") and places.is_users(absolute(text))
