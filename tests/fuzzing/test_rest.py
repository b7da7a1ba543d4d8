"""schemathesis on the OpenAPI schema: no 500, no hang, and every answer as the schema describes it."""

import json

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.db.backends.base.base import BaseDatabaseWrapper
from hypothesis import given
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.fuzzing import samples
from tests.fuzzing.mutating import AWKWARD_TEXT, mutated
from tests.fuzzing.runs import examples, one_try
from tests.transfer import files

# Not that a request outside the schema is refused: Teamlore reads "5" for 5 on purpose.
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
QUERIES = {
    **{name: {"repo": files.REPO} for name in ("begin_sync", "begin_check", "sync_questions", "chores")},
    "report": {"name": "usage"},
    "import": {"name": "a.md"},
}
IN_A_URL = st.sampled_from([text for text in AWKWARD_TEXT if text != "\ud800" and len(text) < 8_000])


@pytest.fixture
def operations(world, monkeypatch):
    # Around each request, it would end the test's transaction.
    monkeypatch.setattr(BaseDatabaseWrapper, "close_if_unusable_or_obsolete", lambda _: None)
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema", WSGIHandler())
    return {one.ok().definition.raw["operationId"]: one.ok() for one in schema.get_all_operations()}


def real_ids(world, name, operation):
    job = world.imported if name == "undo_import" else world.preview
    ids = {
        "short_id": world.other if name == "assess" else world.memory,
        "ticket_id": world.ticket,
        "run_id": world.agent.run_id,
        "import_id": job,
        **world.parts,
    }
    return {part: value for part, value in ids.items() if f"{{{part}}}" in operation.path}


def sound_case(world, name, operation, **changes):
    parts = {"path_parameters": real_ids(world, name, operation), "query": QUERIES.get(name, {})}
    if (body := samples.bodies(world).get(name)) is not None:
        parts |= {"body": body, "media_type": next(iter(operation.body)).media_type}
    return operation.Case(**parts | changes)


def status_of(case, key):
    response = case.call(headers={"Authorization": f"Bearer {key}"})
    case.validate_response(response, checks=CHECKS)
    return response.status_code


def test_each_operation_succeeds_and_is_refused_as_described(world, operations, settings):
    viewer = world.person.team.viewer
    for name, operation in operations.items():
        case = sound_case(world, name, operation)
        with one_try():
            if name in ("stop_holdout", "worth", "worth_runs"):
                world.person.ok("POST", "holdout", {})
            assert status_of(case, world.person.secret) < 300, name
        assert status_of(case, "wrong") == 401
        if operation.definition.raw["x-least-role"] != "viewer":
            assert status_of(case, viewer.secret) == 403, name
    settings.RATE_LIMIT = 1
    assert 429 in [status_of(operations["status"].Case(), viewer.secret) for _ in range(3)]
    oversized = sound_case(world, "search", operations["search"], body={"query": "x" * 2**20})
    assert status_of(oversized, viewer.secret) == 413


def test_requests_generated_from_the_schema(world, operations, tally):
    @examples(2)
    @given(st.data())
    def fuzz(name, operation, data):
        mode = data.draw(st.sampled_from(list(schemathesis.GenerationMode)))
        case = data.draw(operation.as_strategy(generation_mode=mode) | operation.as_strategy())
        if data.draw(st.integers(0, 3)) < 3:
            case.path_parameters = real_ids(world, name, operation)
        with one_try():
            tally[status_of(case, world.person.secret)] += 1

    for name, operation in operations.items():
        if list(operation.iter_parameters()) or operation.body:
            fuzz(name, operation)


def test_sound_requests_with_one_thing_wrong(world, operations, tally):
    bodies = samples.bodies(world)

    @examples(150)
    @given(
        st.sampled_from([name for name, one in operations.items() if name in bodies or one.query]), st.data()
    )
    def fuzz(name, data):
        operation = operations[name]
        if operation.query:
            names = st.sampled_from([parameter.name for parameter in operation.query])
            wrong = data.draw(st.dictionaries(names, IN_A_URL, min_size=1, max_size=2))
            case = sound_case(world, name, operation, query=QUERIES.get(name, {}) | wrong)
        else:
            case = sound_case(
                world, name, operation, body=json.dumps(data.draw(mutated(bodies[name]))).encode()
            )
        with one_try():
            tally[status_of(case, world.person.secret)] += 1

    fuzz()
