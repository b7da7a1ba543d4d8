import json
import os
import re

import pytest
from django.core.management import call_command
from hypothesis import example, given, settings
from hypothesis import strategies as st

from config import environment, settings_file, settings_table
from config.environment import read
from config.management.commands import doctor
from config.ops.services.console import CannotRun
from tests.ops.services.observing import refusal
from tests.release.environment import names
from tests.support.server import Server

KEY = "TEAMLORE_SECRET_KEY"


def test_the_table_has_every_setting_that_the_code_reads_and_no_other():
    in_code = {name for name in names() if not name.startswith("LORE_")} - set(environment.OPTIONS_OF_SERVE)

    assert {setting.name for setting in settings_table.SETTINGS} == in_code


def test_the_environment_wins_over_the_file_and_the_file_over_the_default(shell):
    shell.write("TEAMLORE_RATE_LIMIT=5\nTEAMLORE_BACKUP_KEEP=3\nTEAMLORE_PROXY_COUNT=2\nHF_TOKEN=sample")
    shell.start(TEAMLORE_RATE_LIMIT="9", TEAMLORE_PROXY_COUNT="")

    numbers = ("RATE_LIMIT", "PROXY_COUNT", "BACKUP_KEEP", "BACKUP_HOURS")
    assert [read(f"TEAMLORE_{name}") for name in numbers] == [9, 0, 3, 24]
    assert os.environ["HF_TOKEN"] == "sample"


def test_a_child_keeps_the_values_that_the_server_started_with(shell):
    shell.start()
    shell.write("TEAMLORE_RATE_LIMIT=5\nnot a setting")

    settings_file.load()

    assert read("TEAMLORE_RATE_LIMIT") == 1200


@pytest.mark.parametrize(
    "content",
    [
        f"{KEY}=$pa#ss$word",
        f"\ufeff{KEY}=$pa#ss$word\r\nOTHER=1\r\n",
        f"# Ours\r\r  export {KEY} = $pa#ss$word  # since May\r",
        f"{KEY}='$pa#ss$word' #since May",
        f'{KEY}=old\n\t{KEY}="$pa#ss$word"\n\n',
    ],
)
def test_a_file_means_the_same_however_it_was_saved(shell, content):
    shell.write(content)
    shell.start()

    assert read(KEY) == "$pa#ss$word"


@pytest.mark.parametrize(
    "line",
    [
        f"{KEY}: hunter2",
        "hunter2",
        f"set {KEY}=hunter2",
        f"{KEY}='hunter2",
        f'{KEY}="hunter2\nOTHER=1"',
        f"{KEY}=hunter2 #3",
        f'{KEY}="hunter2\\no"',
        f"{KEY}=“hunter2”",
        f"{KEY}=hunter2\0",
        f"{KEY}=hunter2é".encode("cp1252"),
        "TEAMLORE_HOME=/somewhere/else",
        "TEAMLORE_CACHE=$HOME/cache",
    ],
)
def test_a_line_that_would_be_misread_is_named_and_not_quoted(shell, line):
    shell.write(b"# Ours\r\n\r\n\r\n" + (line.encode() if isinstance(line, str) else line))

    with pytest.raises(CannotRun, match=r"settings\.env, line 4\b") as refused:
        shell.start()
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TEAMLORE_RATE_LIMIT", "1,200"),
        ("TEAMLORE_OPEN_SIGNUP", "ture"),
        ("TEAMLORE_BACKUP_KEEP", "0"),
        ("TEAMLORE_BACKUP_WARN_HOURS", "nan"),
        ("TEAMLORE_BACKUP_FOLDER", "backups"),
        ("TEAMLORE_URL", "lore.example.com"),
        ("TEAMLORE_URL", "https://lore.example.com:port"),
        ("TEAMLORE_DNS_SERVER", "dns.example"),
        ("TEAMLORE_PRIVATE_NETWORKS", "true"),
        ("WEB_CONCURRENCY", "0"),
        ("TEAMLORE_EMAIL_URL", "me:hunter2@mail.example.com"),
        ("DATABASE_URL", "postgresql://me:12#hunter2@db.example.com/lore"),
        ("TEAMLORE_REGION_EU_DATABASE_URL", "host=db.example.com password=hunter2"),
    ],
)
def test_a_bad_value_is_named_with_its_source_and_without_its_password(shell, name, value):
    shell.write(f"\n{name}={value}")
    for variables, source in [({}, f"{shell.file}, line 2"), ({name: value}, "the environment")]:
        shell.start(**variables)
        with pytest.raises(CannotRun, match=rf"^{name} .*\(from {source}\); give ") as refused:
            environment.check()
        assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize(
    "url", ["postgres://me:a[b@c@[::1]:5432/lore", "postgresql://a:1,b:2/lore", "postgresql:///lore?user=a@b"]
)
def test_an_unusual_address_of_a_database_is_taken(shell, url):
    shell.start(DATABASE_URL=url)

    assert read("DATABASE_URL") == url


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("TEAMLORE_EMIAL_URL", "Did you mean TEAMLORE_EMAIL_URL?"),
        ("TEAMLOR_URL", "Did you mean TEAMLORE_URL?"),
        ("teamlore_rate_limit", "Did you mean TEAMLORE_RATE_LIMIT?"),
        ("TEAMLORE_DATABASE_URL", "Did you mean DATABASE_URL?"),
        ("DATABSE_URL", "Did you mean DATABASE_URL?"),
        ("TEAMLORE_REGION_EU_LABLE", "Did you mean TEAMLORE_REGION_EU_LABEL?"),
        ("TEAMLORE_REGION_US_LABEL", "a region that TEAMLORE_REGIONS does not name"),
        ("TEAMLORE_PORT", "teamlore serve --port"),
        ("TEAMLORE_THEME", "is not a setting, so it has no effect"),
    ],
)
def test_a_misspelt_setting_is_named_in_the_environment_and_in_the_file(shell, name, advice):
    shell.start(TEAMLORE_REGIONS="eu", **{name: "1"})
    [in_environment] = settings_file.warnings()
    shell.write(f"TEAMLORE_REGIONS=eu\n{name}=1")
    shell.start()
    [in_file] = settings_file.warnings()

    assert in_environment.startswith(f"{name} (from the environment)")
    assert advice in in_environment
    assert in_file == in_environment.replace("the environment", f"{shell.file}, line 2")


def test_other_programs_variables_are_not_taken_for_misspellings(shell):
    shell.write("AWS_SECRET_ACCESS_KEY=1\nHF_HOME=/hub\nhttps_proxy=http://proxy\nSSL_CERT_FILE=/ca\nTZ=UTC")
    shell.start(LORE_URL="x", SECRET_KEY="x", TEAMLORE_SERVICE_HOST="x", TEAMLORE_PORT="tcp://10.0.0.1:80")

    assert list(settings_file.warnings()) == []


def test_a_repeated_line_a_variable_in_a_value_and_an_open_file_are_warned_of(shell):
    shell.write(f"{KEY}=one\n{KEY}=${{OTHER}}\nEMAIL_URL=smtp://mail")
    shell.file.chmod(0o644)
    shell.start()

    told = "\n".join(settings_file.warnings())
    assert re.search(r"mean TEAMLORE_EMAIL_URL.*\n.*again on line 2.*\n.*not expanded.*\n.*chmod 600", told)


def test_the_first_file_is_private_sets_nothing_and_is_right_with_its_defaults_switched_on(shell):
    shell.start()
    settings_file.create(shell.home)
    assert shell.file.stat().st_mode & 0o777 == 0o600
    assert settings_file.read(shell.file) == []
    defaults = [read(name) for name in environment.spelt_out([])]

    shell.write(re.sub(r"^#(?=[A-Z])", "", shell.file.read_text(), flags=re.MULTILINE))
    settings_file.create(shell.home)
    shell.start()

    assert environment.source("TEAMLORE_RATE_LIMIT").origin == "file"
    assert [read(name) for name in environment.spelt_out([])] == defaults


def test_what_is_appended_is_read_back(shell):
    shell.start()

    @settings(max_examples=50, derandomize=True, database=None, deadline=None)
    @given(st.text("a #$'\"\\=\né"))
    @example('Instruct: it\'s "so"\nQuery: ')
    def check(value):
        shell.write("LAST=line")
        settings_file.append({"TEAMLORE_ENCODER_QUERY_PREFIX": value}, "From the backup")
        assert [line.value for line in settings_file.read(shell.file)] == ["line", value]

    check()


def test_doctor_shows_each_source_and_no_secret(shell, monkeypatch, capsys):
    monkeypatch.setattr(doctor, "examine", list)
    shell.write(
        "TEAMLORE_RATE_LIMIT=5\nDATABASE_URL=postgresql://me:hunter2@x@db/lore?sslpassword=hunter2\n"
        "AWS_SECRET_ACCESS_KEY=hunter2\nTEAMLORE_SECRT_KEY=hunter2\nTEAMLORE_ENCODER_URL=https://hunter2@ai/v1"
    )
    shell.start(
        TEAMLORE_RATE_LIMIT="9", TEAMLORE_METRICS_TOKEN="hunter2", CELERY_BROKER_URL="redis://:hunter2@b"
    )

    call_command("doctor")
    text = re.sub(" +", " ", capsys.readouterr().out)
    call_command("doctor", "--json")
    report = capsys.readouterr().out

    assert "hunter2" not in text + report
    assert "TEAMLORE_RATE_LIMIT environment 9 (overrides line 1 of the file)\n" in text
    assert "DATABASE_URL file, line 2 postgresql://me:********@db/lore?sslpassword=********\n" in text
    rows = {row["name"]: (row["value"], row["source"]) for row in json.loads(report)["settings"]}
    assert rows["TEAMLORE_BACKUP_KEEP"] == ("7", "default")
    assert rows["AWS_SECRET_ACCESS_KEY"] == ("********", "file")


def test_the_real_command_reads_the_file_as_a_server_as_a_node_and_as_doctor(tmp_path):
    server = Server(tmp_path)
    server.home.write(server.home.settings_file, "TEAMLORE_RATE_LIMIT=many")
    assert "'many' (from " in refusal(server.run("serve"))
    [finding] = json.loads(server.run("doctor", "--json").stdout)["findings"]
    assert "settings.env, line 1" in finding["text"]

    shared = tmp_path / "shared.env"
    shared.write_text("TEAMLORE_URL=https://lore.example.com\nTEAMLORE_SECRET_KY=sample")
    server.environment["TEAMLORE_SETTINGS_FILE"] = str(shared)
    told = server.run("serve", "--only", "web").stderr
    assert "Did you mean TEAMLORE_SECRET_KEY?" in told
    assert "set DATABASE_URL, CELERY_BROKER_URL and TEAMLORE_SECRET_KEY:" in told
