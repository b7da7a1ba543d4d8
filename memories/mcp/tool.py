"""What a tool is. Definitions travel with every request of every agent, so each word is paid for."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.models import Role

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
NUMBER = {"type": "integer"}
REPO = TEXT | {"description": "owner/name or git URL"}
CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    properties: dict[str, Any]
    required: list[str]
    rule: Role
    run: Callable[[dict[str, Any], Actor], list[str]]
    takes_domain: bool = False
    reads_only: bool = False
    is_idempotent: bool = True
    # Claude Code hides other tools until the model looks for them, and it would not search first.
    is_always_loaded: bool = False

    def definition(self, actor: Actor) -> dict[str, Any]:
        properties = dict(self.properties)
        if self.takes_domain and len(actor.domains) > 1:
            properties["domain"] = TEXT | {"enum": [domain.slug for domain in actor.domains.values()]}
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": {"type": "object", "properties": properties, "required": self.required},
            "annotations": {
                "readOnlyHint": self.reads_only,
                "destructiveHint": False,
                "idempotentHint": self.is_idempotent,
                "openWorldHint": False,
            },
        } | ({"_meta": {"anthropic/alwaysLoad": True}} if self.is_always_loaded else {})

    def call(self, arguments: dict[str, Any], actor: Actor) -> str:
        """An agent reads with its person's full rights."""
        actor.require(self.rule)
        self._refuse_leaked_markup(arguments)
        if not self.reads_only:
            actor = actor.as_agent()
        with scope.enter(actor):
            return "\n\n".join(filter(None, self.run(arguments, actor)))

    def _refuse_leaked_markup(self, arguments: dict[str, Any]) -> None:
        """When a model closes an argument with the wrong tag, that one swallows those that follow."""
        names = "|".join([*self.properties, "domain"])
        following = rf"<(?:\w+:)?(?:parameter|arg_key)\b|<(?:{names})>|</(?:\w+:)?(?:invoke|function)"
        for name in self.properties.keys() & arguments.keys():
            text = CODE.sub("", str(arguments[name]))
            closing = rf"</(?:\w+:)?(?:{name}|parameter|arg_value)>\s*"
            ends = re.search(rf"{closing}$", text) and not re.search(rf"<(?:{name}|parameter)\b", text)
            if ends or re.search(rf'{closing}(?:{following})|<parameter name="(?:{names})">', text):
                raise Invalid(
                    f"{name} holds tags of the tool call itself, so nothing was done. Call again with each "
                    "argument on its own, and put any tags that you mean in backticks.",
                    field=name,
                )
