import re

from config.overview import overview


def test_help_describes_teamlores_commands_and_leaves_out_djangos():
    described = dict(re.findall(r"^  (\w+) +(\S.*)$", overview(), re.MULTILINE))

    assert {"serve", "backup", "provision", "move", "vouch_domain", "demo"} <= described.keys()
    assert described["restore"].startswith("Restores a backup")
    assert "flush" not in described
