"""One short step of each stage. Any step can be cut off, done twice, or done by two workers at once."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from workspaces.actions.audit import record
from workspaces.models import Workspace
from workspaces.regions.relocation import copy, webhooks
from workspaces.regions.relocation.models import BackupRunning, Move, MoveImpossible, Stage
from workspaces.regions.relocation.sides import Overtaken, Side
from workspaces.tenancy import gate
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.gate import State

# By then every reader has learned of the switch, with a margin for the clocks of different machines.
SOURCE_KEPT = timedelta(seconds=3 * gate.BELIEVED_SECONDS)
WRITES_AWAITED_SECONDS = 1
# Each move has three epochs for the gates on its two sides.
BEFORE, DURING, AFTER = EPOCHS = range(3)

LEFT_ALREADY = (
    "The workspace's content is not in {move.source_region}, where the control database has it. Were the "
    "databases restored from different backups? Restore them from one."
)
COPY_LOST = (
    "{move.target_region} no longer has the whole copy, so nothing more is erased from {move.source_region}. "
    "Restore {move.target_region} from a backup that holds it, or take the workspace back with "
    "`teamlore move --workspace {move.workspace.slug} --cancel`."
)


def is_due(move: Move) -> bool:
    is_early = (
        move.stage == Stage.ERASING and move.opened_at and timezone.now() < move.opened_at + SOURCE_KEPT
    )
    return not (move.has_ended or is_early)


def has_arrived(move: Move) -> bool:
    """A region that was restored may have none of the copy, or half of it."""
    # Each row counts once as copied and once as compared.
    return _target(move).has_done(2 * move.rows) or _target(move, State.OPEN, AFTER).is_set()


def reclaim_source(move: Move) -> bool:
    """Opening and erasing it share an epoch, so only the first of the two happens."""
    if _lacks_content(_source(move)):
        return False
    try:
        _source(move, State.OPEN, AFTER).set_gate()
    except Overtaken:
        return False
    return True


def _lacks_content(side: Side) -> bool:
    gate = side.found_gate()
    return gate is not None and gate.state in (State.GONE, State.ARRIVING)


def _source(move: Move, state: State = State.LEAVING, epoch: int = DURING) -> Side:
    return Side(move.workspace, move.source, state, move.number * len(EPOCHS) + epoch)


def _target(move: Move, state: State = State.ARRIVING, epoch: int = DURING) -> Side:
    return Side(move.workspace, move.target, state, move.number * len(EPOCHS) + epoch)


def _begin(move: Move) -> None:
    if _source(move).is_one_with(_target(move)):
        raise MoveImpossible("The two regions have the same database.")
    # The target may well hold the only copy, which preparing would erase.
    if _lacks_content(_source(move)):
        raise MoveImpossible(LEFT_ALREADY.format(move=move))
    move.advance(stage=Stage.PREPARING, rows=copy.count(_source(move)))


def _prepare(move: Move) -> None:
    """Normally nothing is there, but a region may have been restored from before an earlier move."""
    target = _target(move, State.GONE, BEFORE)
    target.set_gate()
    _, is_done = copy.erase_some(target)
    move.advance(**{"stage": Stage.CLOSING, "closed_at": timezone.now()} if is_done else {})


def _close(move: Move) -> None:
    _target(move).set_gate()
    _source(move).set_gate()
    if _source(move).is_clear(WRITES_AWAITED_SECONDS):
        move.advance(stage=Stage.COPYING)


def _copy(move: Move) -> None:
    source, target = _source(move), _target(move)
    rows, is_done = target.step(copy.copies(source, target))
    move.advance(**{"stage": Stage.CHECKING, "rows": rows} if is_done else {"rows_done": rows})


def _check(move: Move) -> None:
    source, target = _source(move), _target(move)
    # The target counts its passes and rows on from those of the copying.
    rows, is_done = target.step(copy.copies(source, target) + copy.comparisons(source, target))
    move.advance(
        **{"stage": Stage.INDEXING, "rows": rows // 2} if is_done else {"rows_done": rows - move.rows}
    )


def _index_and_switch(move: Move) -> None:
    _target(move).confirm()
    copy.analyse(_target(move))
    # Writers should not wait for a backup. The sweep builds the graphs after it.
    with suppress(BackupRunning):
        _target(move).update_indexes()
    if not has_arrived(move):
        raise MoveImpossible(f"{move.target_region} lost a part of the copy after it was checked.")
    _source(move).confirm()
    webhooks.carry(_source(move), _target(move))
    with transaction.atomic():
        # In the order in which deleting a workspace takes its locks.
        workspace = Workspace.objects.filter(pk=move.workspace_id)
        list(workspace.select_for_update(no_key=True))
        if move.advance(stage=Stage.OPENING):
            workspace.update(region=move.target)
            record("move.switched", move, actor=Actor.system(move.workspace))


def _open(move: Move) -> None:
    _open_target(move)
    move.advance(stage=Stage.ERASING, opened_at=timezone.now())
    webhooks.nudge(move.workspace_id, move.target)


def _open_target(move: Move) -> None:
    """Also before each batch that is erased: the source is given up only while the copy is there."""
    erase_after = move.workspace.erase_after
    if has_arrived(move):
        _target(move, State.OPEN, AFTER).set_gate()
    elif not (erase_after and erase_after <= timezone.now()):
        # What was written there now would be lost by either way out.
        with suppress(Overtaken):
            _target(move, State.GONE, BEFORE).set_gate()
        raise MoveImpossible(COPY_LOST.format(move=move))


def _erase(move: Move) -> None:
    _open_target(move)
    source = _source(move, State.GONE, AFTER)
    source.set_gate()
    # It is not open if the workspace is due for deletion, and then nothing needs keeping.
    if (target := _target(move, State.OPEN, AFTER)).is_set():
        webhooks.carry(source, target)
    rows, is_done = copy.erase_some(source)
    with transaction.atomic():
        if not is_done:
            move.advance(rows_done=rows)
        elif move.advance(stage=Stage.DONE):
            record("move.finished", move, actor=Actor.system(move.workspace))


def reopen(move: Move) -> None:
    # A gate that is ahead of this move is not this move's to change; likewise below.
    with suppress(Overtaken):
        _source(move, State.OPEN, AFTER).set_gate()
    move.advance(stage=Stage.UNDOING, opened_at=timezone.now())
    webhooks.nudge(move.workspace_id, move.source)


def _undo(move: Move) -> None:
    target, is_done = _target(move, State.GONE, AFTER), True
    with suppress(Overtaken):
        target.set_gate()
        _, is_done = copy.erase_some(target)
    move.advance(stage=Stage.UNDONE if is_done else Stage.UNDOING)


STEPS: dict[str, Callable[[Move], None]] = {
    Stage.WAITING: _begin,
    Stage.PREPARING: _prepare,
    Stage.CLOSING: _close,
    Stage.COPYING: _copy,
    Stage.CHECKING: _check,
    Stage.INDEXING: _index_and_switch,
    Stage.OPENING: _open,
    Stage.ERASING: _erase,
    Stage.REOPENING: reopen,
    Stage.UNDOING: _undo,
}
