"""People's filters and orders, for the list page and REST. Unlike an agent's context, these exclude."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any
from uuid import UUID

import django_filters as filters
from django.db.models import (
    BooleanField,
    Count,
    Exists,
    F,
    Func,
    IntegerField,
    JSONField,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
    Value,
)
from django.db.models.functions import Cast, Coalesce, Lower, NullIf

from memories.actions import access
from memories.drift.models import Anchor
from memories.models import TRUSTED, Hit, Kind, Memory, Reaction, Standing, Status, Verdict
from memories.repositories.names import known_repo
from memories.review import trust
from memories.review.models import DISPUTES, WARNINGS, Concern, Reason
from memories.search.ranking import Match, rank
from memories.search.terms import terms
from memories.transfer.models import Origin
from memories.validation.reader import make_visible
from workspaces.auth.clients import all_names
from workspaces.errors import Invalid
from workspaces.tenancy import scope

Memories = QuerySet[Memory]

ANY, NONE, ME = "any", "none", "me"
SHOWN_HOWEVER_WEAK = 50
# Ranking weighs every match, so it has to stop somewhere. The page then says that there are more.
MOST_MATCHES = 500
# A source is named from the general to the particular, as in docs/adr/7.md or commit:9fceb02.
SOURCE_JOINTS = "/: "
SOURCES = {"agent": "Learned by an agent", "person": "Written by hand", "imported": "Imported"}
USES = {
    "never": "Never retrieved",
    "served": "Retrieved",
    "unhelpful": "Retrieved, and never helped",
    "helpful": "Has helped",
}
WARNED = {
    ANY: "Any warning",
    NONE: "No warning",
    **{reason.value: reason.label for reason in (*WARNINGS, Reason.OVERDUE)},
}
ORDERS = {
    "newest": "Newest",
    "oldest": "Oldest",
    "served": "Most retrieved",
    "helpful": "Most helpful",
    "trust": "Most trusted",
    "distrust": "Least trusted",
    "unchecked": "Longest unchecked",
    "warning": "Warnings first",
    "title": "Title",
    "author": "Author",
    "agent": "Agent",
    "tag": "Tag",
    "source": "Source",
    "folder": "Folder",
}


class Each(Func):
    """A row for each item of an array."""

    function = "unnest"
    output_field = TextField()


class AnyItem(Func):
    """Whether some `item` of the array passes a test, in which {} stands for the value."""

    output_field = BooleanField()

    def __init__(self, array: str, test: str, value: str) -> None:
        super().__init__(F(array), Value(value))
        self.test = test

    def as_sql(
        self, compiler: Any, connection: Any, *args: Any, **kwargs: Any
    ) -> tuple[str, tuple[Any, ...]]:
        (array, _), (value, values) = map(compiler.compile, self.get_source_expressions())
        found = f"EXISTS (SELECT FROM unnest({array}) AS item WHERE {self.test.format(value)})"
        return f"({array} != '{{}}' AND {found})", tuple(values)


class MemoryFilter(filters.FilterSet):
    status = filters.ChoiceFilter(choices=[*Status.choices, (ANY, "Any status")], method="with_status")
    kind = filters.ChoiceFilter(choices=Kind.choices)
    repo = filters.CharFilter(label="Repository", method="in_repo")
    domain = filters.CharFilter(label="Domain", method="in_domain")
    author = filters.CharFilter(
        label="Author", method="by_author", help_text="`me`, an e-mail address, a name or a person's id."
    )
    agent = filters.CharFilter(label="Agent", method="through_client", help_text="Such as `claude-code`.")
    tag = filters.CharFilter(label="Tag", method="with_tag", help_text="In any case.")
    trust = filters.ChoiceFilter(label="Trust", choices=Standing.choices, method="of_standing")
    warning = filters.ChoiceFilter(label="Warning", choices=list(WARNED.items()), method="with_warning")
    source = filters.CharFilter(
        label="Source",
        method="from_source",
        help_text="`agent`, `person`, `imported`, or a source or its first parts, such as `docs/adr`.",
    )
    folder = filters.CharFilter(label="Folder", method="in_folder", help_text="It names a path in there.")
    use = filters.ChoiceFilter(label="Use", choices=list(USES.items()), method="by_use")
    pinned = filters.ChoiceFilter(
        label="House rule", choices=[("true", "Pinned"), ("false", "Not pinned")], method="with_pin"
    )

    def with_status(self, memories: Memories, name: str, status: Any) -> Memories:
        return memories if status == ANY else memories.filter(status=status)

    def in_repo(self, memories: Memories, name: str, repo: Any) -> Memories:
        return memories.filter(repo=known_repo(repo))

    def in_domain(self, memories: Memories, name: str, domain: Any) -> Memories:
        return memories.filter(domain_id=scope.current().domain(domain).pk)

    def by_author(self, memories: Memories, name: str, author: Any) -> Memories:
        if person := person_named(author):
            return memories.filter(author_id=person)
        return memories.filter(author_name__iexact=author)

    def through_client(self, memories: Memories, name: str, client: Any) -> Memories:
        return memories.alias(agent=Lower("client")).filter(
            agent__in=[one.lower() for one in all_names(client)]
        )

    def with_tag(self, memories: Memories, name: str, tag: Any) -> Memories:
        return memories.filter(is_tagged(tag))

    def of_standing(self, memories: Memories, name: str, standing: Any) -> Memories:
        if standing == Standing.DISPUTED:
            return memories.filter(_has_open(DISPUTES))
        conditions = {
            Standing.VERIFIED: Q(verified_at__isnull=False),
            Standing.TRUSTED: Q(verified_at=None, trust__gte=TRUSTED),
            Standing.NEW: Q(verified_at=None, trust__lt=TRUSTED),
        }
        return memories.filter(~_has_open(DISPUTES), conditions[standing])

    def with_warning(self, memories: Memories, name: str, reason: Any) -> Memories:
        if reason in (ANY, NONE):
            return memories.filter(_is_warned()) if reason == ANY else memories.exclude(_is_warned())
        return memories.filter(trust.is_overdue() if reason == Reason.OVERDUE else _has_open([reason]))

    def from_source(self, memories: Memories, name: str, source: Any) -> Memories:
        if source in SOURCES:
            by_hand = Q(source="", key_id=None)
            conditions = {"person": by_hand, "agent": Q(source="") & ~by_hand, "imported": ~Q(source="")}
            return memories.filter(conditions[source])
        source = source.rstrip(SOURCE_JOINTS)
        # Several files may say the same, and the memory names only the first.
        others = Origin.objects.filter(_is_within("path", source, SOURCE_JOINTS), is_gone=False)
        return memories.filter(
            _is_within("source", source, SOURCE_JOINTS) | Q(pk__in=others.values("memory"))
        )

    def in_folder(self, memories: Memories, name: str, folder: Any) -> Memories:
        folder = folder.replace("\\", "/").removeprefix("./").rstrip("/")
        in_its_text = Anchor.objects.filter(_is_within("path", folder, "/")).values("memory")
        listed = AnyItem("paths", "starts_with(item || '/', {})", f"{folder}/")
        return memories.filter(Q(listed) | Q(pk__in=in_its_text))

    def by_use(self, memories: Memories, name: str, use: Any) -> Memories:
        served = Exists(_serves().filter(memory=OuterRef("pk")))
        helped = Exists(_helps().filter(memory=OuterRef("pk")))
        was_served = Q(served) | Q(earlier_serves__gt=0)
        conditions: dict[str, list[Any]] = {
            "never": [~served, Q(earlier_serves=0)],
            "served": [was_served],
            "unhelpful": [was_served, ~helped],
            "helpful": [helped],
        }
        return memories.filter(*conditions[use])

    def with_pin(self, memories: Memories, name: str, pinned: Any) -> Memories:
        return memories.filter(pinned=pinned == "true")


def filtered(chosen: Mapping[str, str]) -> Memories:
    """A filter that was passed over would widen the list, and with it whatever is then done to it."""
    found = MemoryFilter(chosen, Memory.objects.all())
    for name, problems in found.errors.items():
        raise Invalid(f"{found.filters[name].label}: {' '.join(problems)}", field=name)
    memories: Memories = found.qs
    return memories


def person_named(author: str) -> UUID | None:
    actor = scope.current()
    if author.casefold() == ME:
        return actor.id
    with suppress(ValueError):
        return UUID(author)
    members = actor.workspace.memberships.filter(user__email=author.lower())
    return members.values_list("user", flat=True).first() if "@" in author else None


def is_tagged(tag: str) -> Q:
    return Q(AnyItem("tags", "lower(item) = lower({})", tag))


def _is_within(field: str, start: str, joints: str) -> Q:
    under = (Q(**{f"{field}__startswith": start + joint}) for joint in joints)
    return Q(Q(**{field: start}), *under, _connector=Q.OR)


def _has_open(reasons: Iterable[str]) -> Exists:
    return Exists(Concern.objects.filter(memory=OuterRef("pk"), closed_at=None, reason__in=reasons))


def _is_warned() -> Q:
    return Q(_has_open(WARNINGS), status=Status.ACTIVE) | trust.is_overdue()


# Use: how often a memory was given to an agent, other than as a weak match, and how often it helped.


def _serves() -> QuerySet[Hit]:
    return Hit.objects.filter(was_weak=False)


def _helps() -> QuerySet[Reaction]:
    return Reaction.objects.filter(verdict=Verdict.HELPED, is_withdrawn=False)


def count_use(memories: Iterable[Memory]) -> None:
    """Gives each its `times_served` and `times_helped`, in two queries."""
    by_pk = {memory.pk: memory for memory in memories}
    served, helped = (
        dict(rows.filter(memory__in=by_pk).values_list("memory").annotate(Count("pk")))
        for rows in (_serves(), _helps())
    )
    for pk, memory in by_pk.items():
        vars(memory).update(
            times_served=memory.earlier_serves + served.get(pk, 0), times_helped=helped.get(pk, 0)
        )


class Counts(Subquery):
    template = "(SELECT jsonb_object_agg(id, n) FROM (%(subquery)s) AS counts(id, n))"
    output_field = JSONField()


def _how_many(rows: QuerySet[Any]) -> Coalesce:
    """Counted once and then looked up. A join, or a subquery for each memory, takes twice as long."""
    counts = Counts(rows.order_by().values_list("memory").annotate(Count("pk")))
    own = Func(counts, Cast("pk", TextField()), function="", arg_joiner=" ->> ", output_field=TextField())
    return Coalesce(Cast(own, IntegerField()), 0)


def in_order(memories: Memories, order: str) -> Memories:
    keys: dict[str, Any] = {
        "oldest": F("created_at").asc(),
        "served": (F("earlier_serves") + _how_many(_serves())).desc(),
        "helpful": _how_many(_helps()).desc(),
        "trust": F("trust").desc(),
        "distrust": F("trust").asc(),
        "unchecked": F("confirmed_at").asc(),
        "title": Lower("title").asc(),
        "author": Lower("author_name").asc(),
        "agent": NullIf("client", Value(""), output_field=TextField()).asc(),
        "tag": Lower("tags__0").asc(),
        "source": NullIf("source", Value(""), output_field=TextField()).asc(),
        "folder": F("paths__0").asc(),
    }
    if order == "warning":
        return memories.alias(key=_is_warned()).order_by(F("key").desc(nulls_last=True), "-created_at", "pk")
    if key := keys.get(order):
        first = F("key").desc() if key.descending else F("key").asc()
        return memories.alias(key=key.expression).order_by(first, "-created_at", "pk")
    return memories.order_by("-created_at", "pk")


# Searching within what the filters leave.


def search(query: str, memories: Memories) -> tuple[list[Match], bool]:
    """The matches, the weak ones last, and whether they were cut off."""
    if named := access.by_id(query):
        return [Match(named)], False
    ranked = rank(query, memories, MOST_MATCHES)
    # Weak matches never run out, so further down only good ones count, or ones with the words.
    matches, further = ranked[:SHOWN_HOWEVER_WEAK], ranked[SHOWN_HOWEVER_WEAK:]
    has_more = bool(further)
    if further and _is_telling(matches[-1], query):
        matches += [one for one in further if _is_telling(one, query)]
        has_more = len(ranked) == MOST_MATCHES and _is_telling(ranked[-1], query)
    return sorted(matches, key=lambda match: match.is_weak), has_more


def strong(matches: list[Match]) -> Memories:
    return Memory.objects.filter(pk__in=[one.memory.pk for one in matches if not one.is_weak])


def matching(chosen: Mapping[str, str]) -> Memories:
    """What the filters and the search `q` leave, without its weaker matches."""
    memories = filtered(chosen)
    query = make_visible(chosen.get("q", "")).strip()
    return strong(search(query, memories)[0]) if query else memories


def _is_telling(match: Match, query: str) -> bool:
    return not match.is_weak or set(terms(query)) <= set(terms(" ".join(match.memory.wording)))
