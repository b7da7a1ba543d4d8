from django.core.management import call_command


def test_the_migrations_match_the_models(far):
    call_command("makemigrations", "--check", "--dry-run")


def test_the_system_checks_pass(db):
    call_command("check", "--fail-level", "WARNING")
