"""Git knows only files. A folder is there while it holds one, and goes where most of them went."""

from collections import Counter

from memories.review.drift import paths
from memories.review.drift.tree import State, Tree


def settle(tree: Tree, commit: str) -> None:
    """Brings the folders into line with the files, once those have been changed."""
    # A submodule is a folder with an id of its own and no files.
    files = {path for path in tree.present() if tree.states[path].blob or not paths.is_folder(path)}
    needed = paths.folders_of(files)
    for folder in needed:
        if not tree.has(folder):
            tree.states[folder] = State()
    tree.follow_moves()
    # Without a full listing, a folder may hold files that no push has mentioned.
    if not tree.repository.listed_commit:
        return
    emptied = tree.present() - files - needed
    unsure = {path for path, state in tree.states.items() if state.is_guess and paths.is_folder(path)}
    for folder, contents in _former_contents(tree, emptied | unsure).items():
        new_folder = _destination(tree, folder, contents)
        tree.remove(folder, commit, new_folder, is_guess=any(tree.states[one].is_guess for one in contents))
        if new_folder:
            _take_along(tree, folder, new_folder, contents)
    tree.follow_moves()


def _former_contents(tree: Tree, folders: set[str]) -> dict[str, list[str]]:
    """Files that were deleted long before their folder went say nothing about where it went."""
    # Outer folders first, so that a file which they take along can speak for an inner one.
    contents: dict[str, list[str]] = {folder: [] for folder in sorted(folders)}
    for path, state in tree.states.items():
        is_telling = state.gone_at and (state.moved_to or tree.has_lately_gone(path))
        if is_telling and not paths.is_folder(path):
            for folder in folders.intersection(paths.ancestors(path)):
                contents[folder].append(path)
    return contents


def _destination(tree: Tree, folder: str, contents: list[str]) -> str:
    votes: Counter[str] = Counter()
    for path in contents:
        new_path = tree.states[path].moved_to
        depth = path.count("/") - folder.count("/")
        if tree.has(new_path) and (above := list(paths.ancestors(new_path))[depth:]):
            votes[above[0]] += 1
    for new_folder, count in votes.most_common(1):
        stragglers = _stragglers(tree, folder, new_folder, contents)
        if 2 * (count + len(stragglers)) > len(contents):
            return new_folder
    return ""


def _stragglers(tree: Tree, folder: str, new_folder: str, contents: list[str]) -> dict[str, str]:
    """Files that are empty, or were rewritten on the way, and so were not recognised in the new folder."""
    places = {path: new_folder + path.removeprefix(folder) for path in contents}
    return {old: new for old, new in places.items() if not tree.states[old].moved_to and tree.is_new(new)}


def _take_along(tree: Tree, folder: str, new_folder: str, contents: list[str]) -> None:
    for old, new in _stragglers(tree, folder, new_folder, contents).items():
        tree.states[old] = tree.states[old]._replace(moved_to=new)
