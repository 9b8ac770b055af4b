"""The `clinray` command: options in, one pipeline called, errors turned into one line."""

import argparse
import gc
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Any, Literal, NoReturn, get_args, get_origin

from pydantic.fields import FieldInfo

from clinray.errors import InputError
from clinray.options import JOBS
from clinray.options.job import JobOptions, read_yaml
from clinray.settings import Settings

_PLACEHOLDERS = {"data": "PATH", "out": "DIR"} | dict.fromkeys(["table", "column", "category"], "OURS=THEIRS")
_PLACEHOLDERS |= dict.fromkeys(["drop", "allow"], "NAME")
_PLACEHOLDERS |= dict.fromkeys(["summaries", "gold", "gold_omissions", "headings"], "FILE")
_PLACEHOLDERS |= {"lexicon": "DIR", "checker": "MODEL|URL|none", "checker_requests": "N", "checker_timeout": "SECONDS"}
_PLACEHOLDERS |= {"events": "FILE|source", "site": "COLUMN", "comparator": "COLUMN", "covariates": "A,B"}
_FULL = ("No space left on device", "Disk quota exceeded", "disk is full", "OutOfDiskError")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def _add_option(parser: argparse.ArgumentParser, name: str, field: FieldInfo) -> None:
    """Values stay strings here: the options' class checks them, as it does those of a --config file."""
    kinds = [kind for kind in (field.annotation, *get_args(field.annotation)) if get_origin(kind) is Literal]
    choices = "|".join(get_args(kinds[0])) if kinds and len(get_args(kinds[0])) > 1 else None
    has_default = not field.is_required() and field.default not in (None, [], {}) and field.default is not False
    help_text = f"{field.description} (default: {field.default})" if has_default else str(field.description)
    flag = f"--{name.replace('_', '-')}"
    how: dict[str, Any] = {"metavar": choices or _PLACEHOLDERS.get(name, name.upper())}
    if name == "settings":
        flag, how = "--set", {"action": "append", "metavar": "NAME=VALUE"}
    elif field.annotation is bool:
        how = {"action": "store_true"}
    elif get_origin(field.annotation) is list:
        how["action"] = "append"
    parser.add_argument(flag, dest=name, help=help_text.replace("%", "%%"), **how)


def _parser() -> argparse.ArgumentParser:
    about = "Predict outcomes from clinical notes, and trace and audit discharge summaries."
    parser = _Parser(prog="clinray", description=about)
    commands = parser.add_subparsers(dest="job", metavar="JOB", required=True)
    for job, (options, _) in JOBS.items():
        command = commands.add_parser(
            job,
            help=options.__doc__,
            description=options.__doc__,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        fields = options.model_fields
        reading = [name for name in fields if name in JobOptions.model_fields and name not in ("data", "out", "seed")]
        group = command.add_argument_group("how to read the data")
        for name, field in fields.items():
            if field.description:
                _add_option(group if name in reading else command, name, field)  # type: ignore[arg-type]
        command.add_argument("--config", metavar="FILE", help="options as YAML, such as a run's config.yaml")
    return parser


def parse(arguments: Sequence[str]) -> tuple[str, Settings]:
    """The job and its options. The command line overrides a --config file, and adds to its settings and lists."""
    given: dict[str, Any] = vars(_parser().parse_args(arguments))
    job, saved = given.pop("job"), read_yaml(given.pop("config")) if "config" in given else {}
    if "settings" in given:
        if not all("=" in setting for setting in given["settings"]):
            raise InputError("write --set as NAME=VALUE, such as --set epochs=30")
        pairs = (setting.split("=", 1) for setting in given["settings"])
        given["settings"] = {name.strip(): None if value in ("null", "None") else value for name, value in pairs}
    for name in given.keys() & saved.keys():
        if isinstance(given[name], dict) and isinstance(saved[name], dict):
            given[name] = saved[name] | given[name]
        elif isinstance(given[name], list) and isinstance(saved[name], list):
            given[name] = saved[name] + given[name]
    values = saved | given
    for name, field in JOBS[job].options.model_fields.items():
        if field.is_required() and name not in values:
            raise InputError(f"{job} needs --{name}: {field.description}")
    return job, JOBS[job].options.parse(values)


def run(arguments: Sequence[str]) -> None:
    job, options = parse(arguments)
    import_module(f"clinray.pipelines.{JOBS[job].pipeline}").run(options)


def _in_one_line(error: Exception) -> str | None:
    """What went wrong, if the user can put it right. Every library has its own error for a full disk."""
    if any(sign in "".join(traceback.format_exception(error)) for sign in _FULL):
        return "the disk is full; make room for --out and in the temporary folder, and the same command resumes"
    is_known = isinstance(error, InputError | OSError)  # The second may be a store that refuses the credentials.
    return " ".join(str(error).split()) if is_known else None


def main(arguments: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `ray job stop` cleans up as Ctrl-C does
    try:
        run(sys.argv[1:] if arguments is None else arguments)
    except Exception as error:
        if not (message := _in_one_line(error)):
            raise
        print(f"clinray: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("clinray: stopped; the same command resumes", file=sys.stderr)
        return 130
    finally:
        gc.freeze()  # or Python would take two seconds over the libraries' objects on its way out
    return 0
