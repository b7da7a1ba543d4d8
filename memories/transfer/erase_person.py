"""An erased person's imports. The memories that came of them are their writing, and not touched here."""

from django.db.models import TextField
from django.db.models.functions import Cast

from memories.actions.erase_person import name_test, without_them
from memories.transfer.models import Import, Item, Origin
from workspaces.erasure.models import FORMER_MEMBER, Erasure
from workspaces.tenancy import scope


@scope.changing()
def forget_imports(erasure: Erasure) -> None:
    person = str(erasure.person_id)
    Import.objects.filter(author_id=person).delete()
    # Those of files on their own machine, which nobody else can import again.
    Origin.objects.filter(shelf__startswith=person).delete()
    for job in Import.objects.filter(undoer__author_id=person):
        Import.objects.filter(pk=job.pk).update(undoer=without_them(job.undoer, erasure))
    # Someone may be importing an export that names them.
    unapplied = Item.objects.filter(is_done=False).alias(text=Cast("payload", TextField()))
    for item in unapplied.filter(text__contains=person).iterator():
        Item.objects.filter(pk=item.pk, is_done=False).update(payload=_unnamed(item.payload, erasure))


def _unnamed(payload: dict[str, object], erasure: Erasure) -> dict[str, object]:
    """A memory's reviser is the one name that stands without an id."""
    clean = without_them(payload, erasure)
    for part in clean.values():
        if isinstance(part, dict) and name_test(erasure)(part.get("reviser_name", "")):
            part["reviser_name"] = FORMER_MEMBER
    return clean
