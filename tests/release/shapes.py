"""Compares two JSON Schemas, as what a caller sends or as what a caller reads."""

from dataclasses import dataclass, field
from math import inf

EVERY_TYPE = {"array", "boolean", "integer", "null", "number", "object", "string"}
CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")


@dataclass
class Shape:
    schema: dict
    # What its references point to.
    components: dict = field(default_factory=dict)

    def __post_init__(self):
        self.schema = self._flattened(self.schema if isinstance(self.schema, dict) else {})

    def get(self, keyword, usual=None):
        return self.schema.get(keyword, usual)

    @property
    def types(self):
        stated = self.get("type", EVERY_TYPE)
        types = {stated} if isinstance(stated, str) else set(stated)
        return types | {"integer"} if "number" in types else types

    @property
    def required(self):
        return set(self.get("required", ()))

    @property
    def parts(self):
        """Its fields, and what it holds if it is a list or a mapping."""
        held = {"[]": self.get("items"), "*": self.get("additionalProperties")}
        parts = self.get("properties", {}) | {name: one for name, one in held.items() if one}
        return {name: Shape(one, self.components) for name, one in parts.items()}

    def _flattened(self, schema):
        if "$ref" in schema:
            schema = self._flattened(self.components[schema["$ref"].rpartition("/")[2]]) | schema
        for part in schema.get("allOf", ()):
            schema = self._flattened(part) | schema
        # Here alternatives only add null or an empty text to one shape.
        if others := [
            Shape(one, self.components) for one in schema.get("oneOf") or schema.get("anyOf") or ()
        ]:
            values = [value for one in others for value in one.get("enum", ())]
            joined = {"type": sorted(set().union(*(one.types for one in others)))}
            schema = others[0].schema | joined | ({"enum": values} if values else {}) | schema
        return schema


def in_input(old, new, place):
    """Each way in which what `old` took may now be refused, or mean something else."""
    if lost := old.types - new.types:
        yield f"{place} no longer takes {', '.join(sorted(lost))}"
    if new.get("enum") and not old.get("enum"):
        yield f"{place} now takes only some values"
    yield from _values_gone(old, new, place)
    yield from _narrowed(old, new, place)
    yield from (f"{place} now requires {name}" for name in sorted(new.required - old.required))
    for name in sorted({"[]", "*"} & (new.parts.keys() - old.parts.keys())):
        yield from in_input(Shape({}), new.parts[name], f"{place} {name}")
    yield from _in_parts(old, new, place, in_input)


def in_output(old, new, place):
    """Each way in which code that read `old` may now fail."""
    if gained := new.types - old.types:
        yield f"{place} may now be {', '.join(sorted(gained))}"
    if old.get("format") not in (None, new.get("format")):
        yield f"{place} is no longer a {old.get('format')}"
    yield from _values_gone(old, new, place)
    optional = (old.required - new.required) & new.parts.keys()
    yield from (f"{place} may now lack {name}" for name in sorted(optional))
    yield from _in_parts(old, new, place, in_output)


def in_each(old, new, place, compare):
    """Of two mappings: the entries that are gone, and what `compare` finds in the others."""
    for name, before in old.items():
        inner = f"{place} {name}".strip()
        yield from compare(before, new[name], inner) if name in new else [f"{inner} is gone"]


def _in_parts(old, new, place, compare):
    anything = dict.fromkeys(["[]", "*"], Shape({}))
    return in_each(old.parts, anything | new.parts, place, compare)


def _values_gone(old, new, place):
    gone = (value for value in old.get("enum", ()) if value not in new.get("enum", [value]))
    return (f"{place} has lost the value {value}" for value in gone)


def _narrowed(old, new, place):
    tighter = [
        *(limit for limit in CEILINGS if new.get(limit, inf) < old.get(limit, inf)),
        *(limit for limit in FLOORS if new.get(limit, -inf) > old.get(limit, -inf)),
        *(form for form in ("format", "pattern") if new.get(form) not in (None, old.get(form))),
    ]
    yield from (f"{place} has a narrower {limit}" for limit in tighter)
    if old.get("default") not in (None, new.get("default")):
        yield f"{place} has another default"
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield f"{place} now refuses other fields"
