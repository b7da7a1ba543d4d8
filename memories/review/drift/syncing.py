"""Brings a repository's tree to the commit that a sync lists."""

from memories.models import Anchor, Memory, Repository
from memories.review.drift import folders, moves
from memories.review.drift.listing import HISTORY_KEPT, Listing, Relation
from memories.review.drift.tree import State, Tree
from workspaces import scope
from workspaces.errors import Clash


def why_not(repository: Repository, listing: Listing) -> str:
    """Why the listing is no news of the main branch, or nothing if it is."""
    if repository.branch not in ("", listing.branch) and not listing.replaces_branch:
        return f"The main branch is {repository.branch}, not {listing.branch}."
    if repository.commit in ("", listing.commit):
        return ""
    is_past = listing.commit in repository.history
    if listing.base != repository.commit:
        # What the client found out was about another commit.
        if listing.base or listing.relation is not Relation.UNKNOWN:
            raise Clash("Another sync or a push came in meanwhile. Sync again.")
    elif listing.relation is Relation.TIP or (listing.relation is Relation.AHEAD and not is_past):
        return ""
    is_earlier = repository.committed_at is not None and listing.committed_at < repository.committed_at
    if is_past or is_earlier or listing.relation is Relation.BEHIND:
        return f"{listing.commit[:7]} came before {repository.commit[:7]}, which is synced already."
    return ""


def apply(tree: Tree, listing: Listing) -> None:
    # A webhook's guesses are open to correction by whoever has the history.
    gone = {
        path: state
        for path, state in tree.states.items()
        if path not in listing.files and _is_file(path, state) and (not state.gone_at or state.pushed_at)
    }
    unlisted = {path for path in listing.files if not tree.has(path) or not tree.states[path].blob}
    for path, blob in listing.files.items():
        tree.states[path] = _listed(tree.states.get(path), blob, listing)
    _remove(tree, listing, gone, {path: tree.states[path] for path in unlisted})
    _advance(tree.repository, listing)
    folders.settle(tree, listing.commit)


@scope.changing()
def fill_baselines(repository: Repository, listing: Listing) -> None:
    """Files are sketched once a memory names them, which is after its anchor noted their blob."""
    anchors = list(repository.anchors.values_list("memory", "path", "blob", "sketch"))
    blobs = sorted({blob for _, _, blob, sketch in anchors if not sketch and blob in listing.sketches})
    # Where the file differs from its baseline, a new sketch of either may show a rewrite.
    edited = {memory for memory, path, blob, _ in anchors if listing.files.get(path, blob) != blob}
    Memory.objects.filter(pk__in=edited).update(is_anchored=False)
    # One statement, since the workspace's other changes wait for it.
    statement = f"""
        UPDATE {Anchor._meta.db_table} AS anchor SET sketch = sent.sketch
        FROM unnest(%s::text[], %s::text[]) AS sent (blob, sketch)
        WHERE anchor.repository_id = %s AND anchor.sketch = '' AND anchor.blob = sent.blob
    """
    with scope.writable().cursor() as cursor:
        cursor.execute(statement, [blobs, [listing.sketches[blob] for blob in blobs], repository.pk])


def _is_file(path: str, state: State) -> bool:
    return bool(state.blob) or not path.endswith("/")


def _listed(old: State | None, blob: str, listing: Listing) -> State:
    known_sketch = old.sketch if old and old.blob == blob else ""
    return State(blob, listing.sketches.get(blob, known_sketch))


def _remove(tree: Tree, listing: Listing, gone: dict[str, State], came: dict[str, State]) -> None:
    if not gone and not listing.renames:
        return
    known = dict(listing.renames or {})
    taken = set(known.values())
    gone_otherwise = {path: state for path, state in gone.items() if path not in known}
    came = {path: state for path, state in came.items() if path not in taken}
    known |= moves.by_content(gone_otherwise, came)
    guesses = {}
    if listing.renames is None or listing.renames_since != tree.repository.listed_commit:
        guesses = moves.by_name(gone.keys() - known.keys(), came.keys() - set(known.values()))
        guesses |= {path: state.moved_to for path, state in gone.items() if state.moved_to}
    # A name that came and went between two syncs is kept too: a memory may have been written meanwhile.
    for path in gone.keys() | known.keys():
        guess = "" if path in known else guesses.get(path, "")
        tree.remove(path, listing.commit, known.get(path, guess), is_guess=bool(guess))


def _advance(repository: Repository, listing: Listing) -> None:
    history = dict.fromkeys([listing.commit, *listing.ancestors, *repository.history])
    repository.history, repository.awaited = list(history)[:HISTORY_KEPT], []
    repository.branch = listing.branch
    repository.commit = repository.listed_commit = listing.commit
    repository.committed_at = repository.listed_committed_at = listing.committed_at
