"""Adding and removing members by id, as operations on a set.

The library tests each member against each id, which takes over a second for ten ids in a group of 5,000.
"""

from typing import Any

from scim2_models import PatchOp, PatchOperation, path

from workspaces.scim.protocol.schema import Group, Member

Op = PatchOperation.Op


def apply(group: Group, patch: "PatchOp[Any]") -> bool:
    """Returns whether the group changed."""
    has_changed = False
    for operation in patch.operations or []:
        ids = _named_members(operation)
        if ids is None:
            has_changed |= patch.model_copy(update={"operations": [operation]}).patch(group)
            continue
        before = group.members or []
        if operation.op == Op.remove:
            after = [member for member in before if member.value not in ids]
        else:
            after = [
                *before,
                *(Member(value=new) for new in ids - {member.value for member in before} if new),
            ]
        has_changed |= len(after) != len(before)
        group.members = after
    return has_changed


def _named_members(operation: "PatchOperation[Any]") -> set[str] | None:
    """The ids that the operation adds or removes, or None if it does anything else."""
    target = operation.path.ast if operation.path else None
    match operation.op, target, operation.value:
        case Op.add | Op.remove, path.AttrPath(name, None), list(entries) if name.lower() == "members":
            ids = [entry.get("value") if isinstance(entry, dict) else None for entry in entries]
            return set(map(str, ids)) if all(isinstance(one, str) for one in ids) else None
        case Op.remove, path.ValuePath(
            path.AttrPath("members"), path.Comparison(by, "eq", str(one)), None
        ), _:
            return {one} if by.attr == "value" else None
    return None
