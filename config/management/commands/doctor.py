import json
import sys
from collections import Counter
from dataclasses import asdict
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from config.ops.doctor import Finding, Status, examine
from config.version import version


class Command(BaseCommand):
    help = "Checks this installation, and names the remedy for each problem. It exits with 1 if there is one."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["json"]:
            self.stdout.write(f"Teamlore {version()}\n\n")
        findings = []
        for check, finding in examine():
            findings.append({"check": check, **asdict(finding)})
            if not options["json"]:
                self._show(check, finding)
        counts = Counter(finding["status"] for finding in findings)
        problems, warnings = counts[Status.PROBLEM], counts[Status.WARNING]
        if options["json"]:
            self.stdout.write(json.dumps({"ok": not problems, "version": version(), "findings": findings}))
        else:
            summary = (
                f"Problems: {problems}. Warnings: {warnings}." if problems or warnings else "All is well."
            )
            self.stdout.write(f"\n{summary}")
        if problems:
            sys.exit(1)

    def _show(self, check: str, finding: Finding) -> None:
        colours = {
            Status.OK: self.style.SUCCESS,
            Status.WARNING: self.style.WARNING,
            Status.PROBLEM: self.style.ERROR,
        }
        status = colours.get(finding.status, str)(f"{finding.status:<8}")
        self.stdout.write(f"{status} {check:<11} {finding.text}")
        if finding.remedy:
            self.stdout.write(f"{'':<20} {finding.remedy}")
