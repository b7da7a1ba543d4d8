"""The settings file: `NAME=value` lines, as python-dotenv reads them. Nothing in a value is expanded."""

import io
import os
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from config import environment, settings_table
from config.environment import Origin, Source
from config.home import Home
from config.ops.services.console import CannotRun
from config.setting_types import EXACT_TEXT

ELSEWHERE = "TEAMLORE_SETTINGS_FILE"
INTRODUCTION = """\
# Teamlore's settings, for the server and for every `teamlore` command.
#
# To change one, remove the # before its name, give it a value, and restart Teamlore.
# Put a value in 'single quotes' if it has a # or ends in a space. $NAME and ${NAME} are not expanded.
# A variable in the environment wins over a line here. `teamlore doctor` shows what is in effect.
# Variables for the programs that Teamlore runs can go here too, such as HTTPS_PROXY or HF_TOKEN.
"""


@dataclass(frozen=True)
class Line:
    name: str
    value: str
    source: Source


def path() -> Path:
    named = os.environ.get(ELSEWHERE)
    return Path(named).expanduser().absolute() if named else Home.from_environment().settings_file


def load() -> None:
    """A child of `teamlore` keeps the values that it was given, whatever the file says by now."""
    if environment.SOURCES not in os.environ:
        environment.add({line.name: (_as_in_environment(line.value), line.source) for line in read(path())})


def _as_in_environment(value: str) -> str:
    """The file's own bytes, whatever the locale."""
    return os.fsdecode(value.encode())


def read(file: Path) -> list[Line]:
    # A node may have no data folder, or no right to look into the usual one.
    if not os.environ.get(ELSEWHERE) and not os.access(file, os.F_OK):
        return []
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CannotRun(f"The settings file {file} cannot be read ({error.strerror}).") from error
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise CannotRun(f"{file}, line {number} is not UTF-8; save the file as UTF-8.") from None
    return [_line(file, each) for each in parse_stream(io.StringIO(text)) if each.key or each.error]


def _line(file: Path, binding: Binding) -> Line:
    """An error never quotes the line, which may hold a secret."""
    text, number = binding.original
    # The parser counts from the blank lines before it.
    source = Source(Origin.FILE, str(file), number + text.removesuffix(text.lstrip()).count("\n"))
    name, value = binding.key or "", binding.value
    if value is None or not re.fullmatch(r"[A-Za-z_][\w.-]*", name, re.ASCII):
        raise CannotRun(f"{source} cannot be read; write NAME=value, with any quotes in pairs.")
    if fault := _fault(name, value, text.strip()):
        raise CannotRun(f"{name} (from {source}) {fault}.")
    return Line(name, value, source)


def _fault(name: str, value: str, text: str) -> str | None:
    """What the parser accepts, though the value is unlikely to be the one that was meant."""
    setting = settings_table.find(name)
    is_secret = not setting or setting.is_secret
    is_prose = setting and setting.type is EXACT_TEXT and not is_secret
    written = text.partition("=")[2]
    if "\n" in text:
        return "opens a quote that does not close on that line; close it"
    if "\0" in value or (re.search(r"[\x00-\x1f]", value) and not is_prose):
        return "has a control character; if it has a backslash, put the value in 'single quotes'"
    if value.startswith(tuple("“”„‘’«")):
        return "is in typographic quotes; use straight ones"
    is_quoted = written.lstrip().startswith(("'", '"'))
    if is_secret and not is_quoted and re.search(r"\s#\S", written):
        return "has a # that may be a comment or part of the value; put the value in 'single quotes'"
    if name == "TEAMLORE_CACHE" and value and not value.startswith(("/", "~")):
        return "would depend on where a command is run; give an absolute path"
    if setting and setting.is_environment_only and value:
        in_effect = path() if name == ELSEWHERE else Home.from_environment().path
        if Path(value).expanduser().resolve() != in_effect.resolve():
            return "says where this file is, so it cannot be set here; set it in the environment"
    return None


def warnings() -> Iterator[str]:
    """What does not stop a start, but is probably a mistake."""
    yield from environment.unknown_names()
    file = path()
    lines = read(file)
    last = {line.name: line for line in lines}
    for line in lines:
        if (later := last[line.name]).value != line.value:
            yield f"{line.name} (from {line.source}) is set again on line {later.source.line}, which wins."
        elif re.search(r"\$\{\w+\}", line.value):
            yield f"{line.name} (from {line.source}) has a ${{NAME}}, which is not expanded."
    has_secrets = any(environment.without_secrets(line.name, line.value) != line.value for line in lines)
    if has_secrets and file.stat().st_mode & 0o004:
        yield f"{file} holds secrets, and anyone may read it. Run `chmod 600 {file}`."


def create(home: Home) -> None:
    """Leaves a file to edit, in which nothing is set yet."""
    if not os.environ.get(ELSEWHERE) and not os.path.lexists(home.settings_file):
        home.write(home.settings_file, template())


def append(values: Mapping[str, str], comment: str) -> None:
    """Adds lines at the end, where they win over any earlier ones."""
    create(Home.from_environment())
    escaped = {name: re.sub(r"['\\]", r"\\\g<0>", value) for name, value in values.items()}
    lines = [
        f"{name}='{value}'" if "\n" not in value else f'{name}="{_on_one_line(values[name])}"'
        for name, value in escaped.items()
    ]
    with path().open("a", encoding="utf-8") as file:
        file.write("\n".join(["", f"# {comment}", *lines, ""]))


def _on_one_line(value: str) -> str:
    return re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", r"\n")


def template() -> str:
    parts = [INTRODUCTION]
    for topic, settings in settings_table.TOPICS.items():
        parts.append(f"\n## {topic}\n")
        if any(setting.is_for_each_region for setting in settings):
            parts.append("# For NAME, write the region's name in capitals, with _ for -, as in EU_WEST.\n")
        for setting in (each for each in settings if not each.is_environment_only):
            about = setting.meaning + f" Default: {setting.if_unset}" * bool(setting.if_unset)
            comment = textwrap.fill(about, 100, initial_indent="# ", subsequent_indent="# ")
            parts.append(f"{comment}\n#{setting.name}={setting.default}\n")
    return "\n".join(parts).rstrip()
