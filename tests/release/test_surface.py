"""Whatever a release offered still works. `python -m tests.release.record` keeps a new release's."""

import json

import pytest

from tests.release.breaks import FINDERS
from tests.release.record import FOLDER
from tests.release.surface import PARTS


@pytest.mark.parametrize("part", PARTS)
def test_nothing_that_was_released_is_broken(part):
    released, present = sorted(FOLDER.glob(f"*/{part}.json")), PARTS[part]()
    breaks = [
        f"Since {path.parent.name}: {sentence}"
        for path in released
        for sentence in FINDERS[part](json.loads(path.read_text()), present)
    ]
    assert released
    assert not breaks, "\n".join(breaks)
