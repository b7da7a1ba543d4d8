"""Which embedding model the operator has chosen."""

import hashlib
import json
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from django.conf import settings

from workspaces.models import Language
from workspaces.tenancy import regions, scope

DEFAULT = "ibm-granite/granite-embedding-small-english-r2"
# Stored vectors are only comparable with new ones while the weights stay the same.
DEFAULT_REVISION = "2ab6fa8ea2d674564defd37171ae19079b864b33"
MULTILINGUAL = "ibm-granite/granite-embedding-97m-multilingual-r2"
REVISIONS = {DEFAULT: DEFAULT_REVISION, MULTILINGUAL: "d0638e6c9b1f30388df3fd3187951b547c422883"}
# Raised when a fetched model's files would come out otherwise, so that the earlier ones are not run.
EDITION = 2
ENDPOINTS = {"openai": "https://api.openai.com/v1", "voyage": "https://api.voyageai.com/v1"}


@dataclass(frozen=True)
class Choice:
    """Everything that shapes a vector. A change to any of it has the memories encoded again."""

    model: str
    pooling: str = ""
    query_prefix: str = ""
    text_prefix: str = ""
    url: str = ""

    @property
    def is_default(self) -> bool:
        return self.model == DEFAULT

    @property
    def is_built_in(self) -> bool:
        return self.model in REVISIONS

    @property
    def provider(self) -> str:
        """Empty for a model that runs on this machine."""
        prefix = self.model.partition(":")[0]
        return prefix if prefix in ENDPOINTS else ""

    @property
    def is_folder(self) -> bool:
        return self.model.startswith(("/", ".", "~"))

    @property
    def revision(self) -> str:
        return REVISIONS.get(self.model) or self.model.partition("@")[2] or "main"

    @cached_property
    def name(self) -> str:
        """What is stored beside each vector."""
        model, *options = astuple(self)
        return f"{model}#{_digest(options)}" if any(options) else model

    @property
    def folder(self) -> Path:
        """Where the model's files are kept, ready to run."""
        version = self.revision[:8] if self.is_built_in else _digest([self.model, EDITION])
        return settings.MODELS_FOLDER / f"{Path(self.model.partition('@')[0]).name}-{version}"


def chosen() -> Choice:
    """For the workspace in scope; outside any, the operator's own choice."""
    try:
        is_multilingual = scope.current().workspace.language == Language.MULTILINGUAL
        return multilingual() if is_multilingual else chosen_in(scope.region())
    except scope.ScopeError:
        return _configured()


def multilingual() -> Choice:
    return _choice(MULTILINGUAL)


def chosen_in(region: regions.Region) -> Choice:
    """Where text may not go to a provider, the built-in model stands in for it."""
    choice = _configured()
    return _choice(DEFAULT) if choice.provider and not region.allows_outside_encoder else choice


def needed() -> list[Choice]:
    """The models that have to be on this node."""
    choices = dict.fromkeys([_configured(), *map(chosen_in, regions.here())])
    return [choice for choice in choices if not choice.provider]


def _configured() -> Choice:
    options = settings.ENCODER_POOLING, settings.ENCODER_QUERY_PREFIX, settings.ENCODER_TEXT_PREFIX
    return _choice(settings.ENCODER or DEFAULT, *options, settings.ENCODER_URL)


_choice = lru_cache(maxsize=8)(Choice)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]
