"""Which checkouts an event is about. A project may hold worktrees, submodules and other clones."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..checkout import Checkout, read_text

SUBMODULE_PATH = re.compile(r'^\s*path\s*=\s*"?(.+?)"?\s*$', re.M)


def project_of(checkout: Checkout) -> Checkout:
    """The outermost checkout that has this one as a submodule, or else itself."""
    around = Checkout(checkout.root.parent)
    submodules = SUBMODULE_PATH.findall(read_text(around.root / ".gitmodules"))
    is_inside = around.root != checkout.root and around.relative(checkout.root) in submodules
    return project_of(around) if is_inside else checkout


def by_holder(paths: list[str], checkout: Checkout) -> list[tuple[Checkout, list[str]]]:
    """Each checkout that holds some of these files, with its names for them. Other projects are left out."""
    project = project_of(checkout)
    held: dict[Path, tuple[Checkout, list[str]]] = {}
    for path in filter(str.isprintable, paths):
        file = Path(os.path.realpath(checkout.folder / path))
        holder = Checkout(file.parent)
        if not is_same_repository(holder, project):
            if not project.relative(file):
                continue
            # Without a remote, a folder is known only as a part of the project.
            holder = holder if holder.repo else project
        names = held.setdefault(holder.root, (holder, []))[1]
        if (name := holder.relative(file)) not in names:
            names.append(name)
    return list(held.values())


def is_same_repository(one: Checkout, other: Checkout) -> bool:
    """As worktrees are, wherever they lie."""
    return one.git_folder == other.git_folder
