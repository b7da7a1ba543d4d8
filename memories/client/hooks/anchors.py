"""Which files and commands a repository's memories are about. The server uses the matching too."""

from __future__ import annotations

import time

from .. import quick

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

    from .places import Place

# A teammate's new memory is known by then, or sooner if the run sends some other event.
KEPT_SECONDS = 300
MOST_ALTERNATIVES = 64

# What comes before the program itself.
WRAPPERS = {"sudo", "env", "time", "command", "exec", "nohup", "nice", "then", "do", "npx", "bunx", "uvx"}
RUNNERS = {("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("bundle", "exec"), ("pnpm", "exec")}
INTERPRETERS = {"python", "python3", "bash", "sh", "node"}
READERS = {"cat", "head", "tail", "sed", "nl", "less", "bat", "type", "Get-Content"}
LONGEST_LINE = 4_000


class Index:
    """The server's list, kept on this machine, so that the reading of any other file is sent nowhere."""

    def __init__(self, place: Place) -> None:
        self._place, self._cached = place, quick.Cached("anchors", place.login, place.root)
        self._found = quick.as_object(self._cached.read())

    @property
    def version(self) -> str:
        return str(self._found.get("version", ""))

    @property
    def is_current(self) -> bool:
        return bool(self._found) and abs(time.time() - quick.changed_at(self._cached.file)) < KEPT_SECONDS

    def fetch(self, timeout: float) -> None:
        self._found = self._place.call("hooks/anchors", None, timeout)
        self._cached.write(quick.as_json(self._found))

    def forget(self) -> None:
        self._cached.remove()

    def about_file(self, path: str) -> list[str]:
        return covering(set(self._found.get("paths", [])), self._found.get("globs", []), path)

    def about_commands(self, commands: list[list[str]]) -> list[str]:
        known = self._found.get("commands", [])
        return [one for one in known if any(is_run_by(one.split(), words) for words in commands)]


def covering(paths: Collection[str], globs: Iterable[str], path: str) -> list[str]:
    """Those that are the file, or a folder or a glob that has it. Folders come without their last slash."""
    return [one for one in with_folders(path) if one in paths] + [one for one in globs if matches(one, path)]


def with_folders(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts), 0, -1)]


def is_glob(path: str) -> bool:
    """Square brackets are no sign of one, since routes such as app/[id]/page.tsx have them."""
    return "*" in path or "?" in path or ("{" in path and "," in path)


def matches(glob: str, path: str) -> bool:
    """As in .gitignore: without a slash it is for any folder, and a folder stands for all that is in it."""
    for pattern in _alternatives(glob):
        parts = pattern.split("/") if "/" in pattern else ["**", pattern]
        names, reached = path.split("/"), {0}
        for part in parts:
            if part == "**":
                reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
            else:
                reached = {at + 1 for at in reached if at < len(names) and _fits(part, names[at])}
        if len(names) in reached or (reached and parts[-1] != "*"):
            return True
    return False


def _alternatives(glob: str) -> list[str]:
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) < MOST_ALTERNATIVES:
        before, closing, after = waiting.pop().partition("}")
        head, opening, choices = before.rpartition("{")
        if opening and closing:
            waiting += [head + choice + after for choice in choices.split(",")]
        else:
            done.append(before + closing + after)
    return done


def _fits(pattern: str, name: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return pattern == name
    reached = {0}
    for mark in pattern:
        if mark == "*" and reached:
            reached = set(range(min(reached), len(name) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(name) and mark in ("?", name[at])}
    return len(name) in reached


def commands_in(line: str) -> list[list[str]]:
    """The words of each command of a shell's line, from its program on. A heredoc ends the reading."""
    before, marks, after = line[:LONGEST_LINE].partition("<<")
    commands: list[list[str]] = [[]]
    for word in _words((before + marks + after.partition("\n")[0]).replace("\\\n", " ")):
        if word is None:
            commands.append([])
        else:
            commands[-1].append(word)
    return [words for words in map(_from_program, commands) if words]


def _words(line: str) -> Iterator[str | None]:
    """None stands between two commands."""
    word = quote = ""
    for mark in f"{line} ":
        if mark == quote or (not quote and mark in "'\""):
            quote = "" if quote else mark
        elif quote or mark not in " \t\n;&|()":
            word += mark
        else:
            if word:
                yield word
            if mark not in " \t":
                yield None
            word = ""


def _from_program(words: list[str]) -> list[str]:
    while words:
        program, following = words[0].rpartition("/")[2], "".join(words[1:2])
        is_script = program in INTERPRETERS and "." in following and not following.startswith("-")
        if (program, following) in RUNNERS or (program in INTERPRETERS and following == "-m"):
            words = words[2:]
        elif program in WRAPPERS or "=" in words[0] or is_script:
            words = words[1:]
        else:
            return [program, *words[1:]]
    return []


def is_run_by(named: list[str], words: list[str]) -> bool:
    """The same program, with all the words that a memory gives it. The others may be anything."""
    given = {form for word in words[1:] for form in (word, word.partition("=")[0], word.removeprefix("./"))}
    return named[:1] == words[:1] and given.issuperset(named[1:])


def files_read(commands: list[list[str]]) -> list[str]:
    """Some of them are no files. Codex has no other way to read."""
    return [word for words in commands if words[0] in READERS for word in words[1:] if word[0] not in "-<>"]
