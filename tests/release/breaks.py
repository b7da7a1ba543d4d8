"""What a later surface breaks of an earlier one, each as a sentence. Additions break nothing."""

from dataclasses import dataclass

from tests.release.shapes import Shape, in_each, in_input, in_output
from workspaces.models import Role


@dataclass(frozen=True)
class Operation:
    described: dict
    components: dict

    @property
    def role(self):
        return Role(self.described["x-least-role"])

    @property
    def parameters(self):
        named = {f"{one['in']} {one['name']}": one for one in self.described.get("parameters", ())}
        properties = {name: one["schema"] for name, one in named.items()}
        required = [name for name, one in named.items() if one.get("required")]
        return Shape({"properties": properties, "required": required}, self.components)

    @property
    def body(self):
        return self.described.get("requestBody", {})

    @property
    def answers(self):
        return {status: self.shapes(one) for status, one in self.described["responses"].items()}

    def shapes(self, message):
        return {
            kind: Shape(one["schema"], self.components) for kind, one in message.get("content", {}).items()
        }


def in_openapi(old, new):
    return in_each(_operations(old), _operations(new), "", _in_operation)


def in_tools(old, new):
    return in_each(old, new, "", _in_inputs)


def in_commands(old, new):
    return _in_inputs(old, new, "")


def in_settings(old, new):
    return (f"{name} is gone" for name in old if name not in new)


def _operations(document):
    return {
        f"{method.upper()} {path}": Operation(described, document["components"]["schemas"])
        for path, methods in document["paths"].items()
        for method, described in methods.items()
    }


def _in_operation(old, new, place):
    # Generated clients name their functions after it.
    if old.described["operationId"] != new.described["operationId"]:
        yield f"{place} has another operationId"
    if new.role.rank > old.role.rank:
        yield f"{place} now takes a higher role"
    if new.body.get("required") and not old.body.get("required"):
        yield f"{place} now requires a body"
    yield from in_input(old.parameters, new.parameters, place)
    yield from in_each(old.shapes(old.body), new.shapes(new.body), place, in_input)
    yield from in_each(old.answers, new.answers, place, lambda *pair: in_each(*pair, in_output))


def _in_inputs(old, new, place):
    before, after = ({name: Shape(schema) for name, schema in one.items()} for one in (old, new))
    return in_each(before, after, place, in_input)


FINDERS = {"openapi": in_openapi, "tools": in_tools, "commands": in_commands, "settings": in_settings}
