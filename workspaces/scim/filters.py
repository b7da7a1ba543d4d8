"""SCIM filters as PostgreSQL JSON path predicates over a record's `terms`, so that an index serves them."""

import json
import re
import unicodedata
from datetime import UTC, datetime
from typing import Any

import scim2_models as scim
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import F, Func, JSONField, Lookup, OuterRef, QuerySet
from django.db.models.functions import JSONObject
from scim2_models import AttributeBinding, CaseExact, ScimFilter, path
from scim2_server.utils import parametrize

from workspaces.scim.models import ScimGroup

# PostgreSQL holds neither NUL nor half of a surrogate pair.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")

OPERATORS = {"eq": "==", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}
PATTERNS = {"co": "{}", "sw": "^{}", "ew": "{}$"}
NEVER = "(1 == 0)"


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower())


def comparable(value: Any, case: CaseExact | None = None) -> Any:
    """The form in which values are compared: both stored attributes and a filter's operands."""
    match value:
        case scim.BaseModel():
            model = type(value)
            parts = {
                field: comparable(getattr(value, field), model.get_field_annotation(field, CaseExact))
                for field in model.model_fields
            }
            return {field: part for field, part in parts.items() if part not in (None, [], {})}
        case list():
            return [comparable(item, case) for item in value]
        case datetime():
            return value.replace(tzinfo=value.tzinfo or UTC).timestamp()
        case str():
            return value if case == CaseExact.true else fold(value)
    return value


def is_storable(value: Any) -> bool:
    match value:
        case dict():
            return all(map(is_storable, value.values()))
        case list():
            return all(map(is_storable, value))
    return not (isinstance(value, str) and UNSTORABLE.search(value))


def narrow(records: QuerySet[Any], model: type[Any], wanted: ScimFilter[Any]) -> QuerySet[Any]:
    root = wanted.ast
    is_conjunction = isinstance(root, path.LogicalExpr) and root.op == path.LogicalOperator.and_
    # Taken one by one, so that `id eq "…" and members eq "…"` gathers the members of one group only.
    for node in root.terms if isinstance(root, path.LogicalExpr) and is_conjunction else [root]:
        predicate = Predicate(model, "$").visit(node)
        needs_members = records.model is ScimGroup and "$.members" in predicate
        records = records.filter(Satisfies(_terms_with_members() if needs_members else F("terms"), predicate))
    return records


class Satisfies(Lookup[str]):
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        document, parameters = self.process_lhs(compiler, connection)
        return f"{document} @@ %s::jsonpath", (*parameters, self.rhs)


class Predicate(path.FilterVisitor[str]):
    """Every test is wrapped in `exists`, which is false rather than unknown for an absent value."""

    def __init__(self, model: type[Any], root: str) -> None:
        self.model, self.root = model, root

    def visit_logical_expr(self, node: path.LogicalExpr) -> str:
        joint = " && " if node.op == path.LogicalOperator.and_ else " || "
        return f"({joint.join(map(self.visit, node.terms))})"

    def visit_not(self, node: path.Not) -> str:
        return f"!({self.visit(node.expr)})"

    def visit_present(self, node: path.Present) -> str:
        binding = self._filter(node).resolve(node.attr_path, strict=False)
        return self._any(binding, '@.type() != "string" || @ != ""') if binding else NEVER

    def visit_value_path(self, node: path.ValuePath) -> str:
        binding = self._filter(node).resolve(node.attr_path, strict=False)
        if binding is None or binding.field_type is None or binding.field_type is str:
            return NEVER
        return self._any(binding, Predicate(binding.field_type, "@").visit(node.val_filter))

    def visit_comparison(self, node: path.Comparison) -> str:
        binding = self._filter(node).resolve_comparison(node.attr_path, strict=False)
        if binding is None:
            return NEVER
        operand = comparable(
            path.coerce_value(binding, node.value, node.op), binding.get_annotation(CaseExact)
        )
        if not is_storable(operand):
            raise scim.InvalidFilterException(detail="The filter holds a character that no value can have.")
        if node.op == "ne":
            return f"!({self._compare(binding, 'eq', operand)})"
        return self._compare(binding, node.op, operand)

    def _compare(self, binding: AttributeBinding, operator: str, operand: Any) -> str:
        if operand is None:
            return f"!(exists({self._locate(binding)}))" if operator == "eq" else NEVER
        if operator in OPERATORS:
            return self._any(binding, f"@ {OPERATORS[operator]} {_literal(operand)}")
        if not isinstance(operand, str):
            return NEVER
        return self._any(binding, f"@ like_regex {_literal(PATTERNS[operator].format(re.escape(operand)))}")

    def _any(self, binding: AttributeBinding, condition: str) -> str:
        return f"exists({self._locate(binding)} ? ({condition}))"

    def _locate(self, binding: AttributeBinding) -> str:
        extension = binding.model.__name__ if issubclass(binding.model, scim.Extension) else None
        return ".".join(filter(None, [self.root, extension, binding.field_name, binding.sub_field_name]))

    def _filter(self, node: path.FilterNode) -> ScimFilter[Any]:
        return parametrize(ScimFilter, self.model)(node)


def _literal(operand: object) -> str:
    return json.dumps(operand, ensure_ascii=False)


def _terms_with_members() -> Func:
    listed = ScimGroup.members.through.objects.filter(scimgroup=OuterRef("pk"))
    members = JSONObject(members=ArraySubquery(listed.values(entry=JSONObject(value="scimuser"))))
    return Func("terms", members, function="jsonb_concat", output_field=JSONField())
