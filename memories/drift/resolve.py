"""Decides which path of a repository each mention means, or that it means none."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memories.drift import paths
from memories.drift.mentions import Mention, Style

ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
# How many of the paths named just before an ambiguous name may say which one it is.
CONTEXT = 12
# What lies in these mirrors a repository's paths without being them.
BUILT = {"build", "dist", "node_modules", "out", "site-packages", "target", "vendor"}


@dataclass
class Resolver:
    """Knows, for one memory, the paths that share a name with any of its mentions."""

    by_name: dict[str, list[str]]
    repo: str
    # From spellings to the paths that they were found to mean earlier.
    settled: dict[str, str] = field(default_factory=dict)
    # Without a full listing, a name that seems unique may only be the one heard of.
    is_complete: bool = True
    # A repository may have thousands of files of one name, and a memory may give that name as often.
    _endings: dict[str, list[str]] = field(default_factory=dict)
    _exacts: dict[str, str | None] = field(default_factory=dict)
    _by_folder: dict[str, dict[str, list[str]]] = field(default_factory=dict)

    def settle(self, meanings: Iterable[tuple[str, str]]) -> None:
        """A name that meant two files, each in its own sentence, is read afresh."""
        pairs = set(meanings)
        counts = Counter(spelling for spelling, _ in pairs)
        self.settled = {spelling: path for spelling, path in pairs if counts[spelling] == 1}

    def resolve_all(self, mentions: list[Mention]) -> dict[Mention, str]:
        spellings = {mention.spelling for mention in mentions}
        respelled = [path for spelling, path in self.settled.items() if spelling not in spellings]
        found: dict[Mention, str] = {}
        taken_until: dict[str | int, int] = {}
        for mention in mentions:
            if mention.start < taken_until.get(mention.field, 0):
                continue
            if path := self.resolve(mention, found) or self._misdrawn(mention, respelled):
                found[mention] = path
            # A tree says where its entry is, so the entry is not read again as a bare name.
            if path or (mention.style is Style.DRAWN and mention.under):
                taken_until[mention.field] = mention.end
        return found

    def resolve(self, mention: Mention, earlier: dict[Mention, str]) -> str | None:
        spelling = mention.spelling
        if spelling in self.settled:
            return self.settled[spelling]
        if ABSOLUTE.match(spelling):
            return self._absolute(mention)
        if mention.is_one_word and mention.style is Style.QUOTED:
            return self._exact(spelling)
        return self._relative(spelling, earlier) or self._without_label(mention)

    def _namesakes(self, spelling: str) -> list[str]:
        return self.by_name.get(paths.name_of(spelling), [])

    def _namesakes_in(self, folder: str, spelling: str) -> list[str]:
        """Those that lie right in a folder of that name, in any case."""
        name = paths.name_of(spelling)
        if name not in self._by_folder:
            self._by_folder[name] = defaultdict(list)
            for path in self._namesakes(spelling):
                self._by_folder[name][paths.name_of(paths.parent(path))].append(path)
        return self._by_folder[name][paths.name_of(folder)]

    def _ending_in(self, spelling: str) -> list[str]:
        if spelling not in self._endings:
            self._endings[spelling] = sorted(self._find_ending_in(spelling))
        return self._endings[spelling]

    def _find_ending_in(self, spelling: str) -> list[str]:
        endings = (f"/{spelling}", f"/{spelling}/")
        folder = paths.parent(spelling)
        namesakes = self._namesakes_in(folder, spelling) if folder else self._namesakes(spelling)
        if same_case := [path for path in namesakes if f"/{path}".endswith(endings)]:
            return same_case
        # People write readme.md for README.md, but by Node.js they do not mean node.js.
        if "/" not in spelling.rstrip("/") and not (spelling.islower() and "." in spelling):
            return []
        folded = tuple(map(paths.fold, endings))
        return [path for path in namesakes if paths.fold(f"/{path}").endswith(folded)]

    def _exact(self, spelling: str) -> str | None:
        if spelling not in self._exacts:
            depth, found = spelling.rstrip("/").count("/"), self._ending_in(spelling)
            self._exacts[spelling] = _only(path for path in found if path.rstrip("/").count("/") == depth)
        return self._exacts[spelling]

    def _relative(self, spelling: str, earlier: dict[Mention, str]) -> str | None:
        candidates = self._ending_in(spelling)
        if not candidates:
            return None
        if exact := self._exact(spelling):
            return exact
        if len(candidates) == 1 and (self.is_complete or "/" in spelling.rstrip("/")):
            return candidates[0]
        return next(filter(None, map(_only, _in_context(candidates, spelling, earlier))), None)

    def _without_label(self, mention: Mention) -> str | None:
        """A path may start with the checkout's own folder, and an import with an @."""
        if mention.spelling.startswith("@") and (imported := self._exact(mention.spelling[1:])):
            return imported
        label, _, rest = mention.spelling.partition("/")
        is_top_of_tree = mention.style is Style.DRAWN and not self._namesakes(label) and label not in BUILT
        is_label = paths.fold(label) == paths.last_part(self.repo) or is_top_of_tree
        return self._exact(rest) if rest and is_label else None

    def _absolute(self, mention: Mention) -> str | None:
        spelling = mention.spelling
        is_file = "." in paths.last_part(spelling)
        # Without a closing slash or an extension, /api/users is a route.
        is_meant = is_file or paths.is_folder(spelling) or mention.style is Style.DECLARED
        if spelling.startswith("/") and is_meant and (from_top := self._exact(spelling[1:])):
            return from_top
        parts = spelling.split("/")
        for place in range(1, len(parts)):
            is_in_checkout = paths.fold(parts[place - 1]) == paths.last_part(self.repo)
            # A container's /app/src/main.py, but not ~/.config/tool.json or /etc/hosts.conf.
            is_telling = is_file and place < len(parts) - 1 and not parts[place].startswith(".")
            if parts[place - 1] in BUILT:
                return None
            if (is_in_checkout or is_telling) and (found := self._exact("/".join(parts[place:]))):
                return found
        return None

    def _misdrawn(self, mention: Mention, respelled: list[str]) -> str | None:
        """Trees are drawn by hand, and entries end up a level too deep or too high."""
        if mention.style is not Style.DRAWN:
            return None
        drawn_in = set(mention.under.split("/")) - {""}
        candidates = self._ending_in(mention.plain)
        close = {path for folder in drawn_in for path in self._namesakes_in(folder, mention.plain)}
        nearby = (path for path in close if paths.last_part(paths.parent(path)) in drawn_in)
        # Renaming a folder in the drawing does not settle the deleted file that is drawn in it.
        return _only(_among(nearby, candidates)) or _only(_among(set(respelled), candidates))


def _in_context(candidates: list[str], spelling: str, earlier: dict[Mention, str]) -> Iterator[list[str]]:
    """Ever looser readings of an ambiguous name, each from the nearest path named before it."""
    named = list(dict.fromkeys(reversed(earlier.values())))[:CONTEXT]
    depth = spelling.rstrip("/").count("/")
    for other in named:
        folder = other if paths.is_folder(other) else paths.parent(other)
        inside = _inside(folder, candidates) if folder else []
        yield [path for path in inside if path[len(folder) :].rstrip("/").count("/") == depth]
    for folder in filter(paths.is_folder, named):
        yield _inside(folder, candidates)


def _inside(folder: str, ordered: list[str]) -> list[str]:
    # "0" follows "/" in the order of characters.
    return ordered[bisect_left(ordered, folder) : bisect_left(ordered, f"{folder[:-1]}0")]


def _among(wanted: Iterable[str], ordered: list[str]) -> Iterator[str]:
    return (path for path in wanted if bisect_left(ordered, path) < bisect_right(ordered, path))


def _only(found: Iterable[str]) -> str | None:
    listed = list(found)
    return listed[0] if len(listed) == 1 else None
