import json
import sys
from collections import Counter
from dataclasses import asdict
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from config.environment import Origin
from config.ops.doctor import configuration, examine
from config.ops.doctor.findings import Finding, Status
from config.version import version


class Command(BaseCommand):
    help = (
        "Shows each setting and where it came from, checks this installation, and says how to fix each "
        "problem. Exits with 1 if there is a problem."
    )
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        in_effect = configuration.in_effect()
        if not options["json"]:
            self.stdout.write(f"Teamlore {version()}\n\n")
            self._show_settings(in_effect)
        findings = []
        for check, finding in examine():
            findings.append({"check": check, **asdict(finding)})
            if not options["json"]:
                self._show(check, finding)
        counts = Counter(finding["status"] for finding in findings)
        problems, warnings = counts[Status.PROBLEM], counts[Status.WARNING]
        if options["json"]:
            report = {"ok": not problems, "version": version(), "findings": findings, "settings": in_effect}
            self.stdout.write(json.dumps(report))
        else:
            summary = (
                f"Problems: {problems}. Warnings: {warnings}." if problems or warnings else "All is well."
            )
            self.stdout.write(f"\n{summary}")
        if problems:
            sys.exit(1)

    def _show_settings(self, rows: list[dict[str, Any]]) -> None:
        width = max(len(row["name"]) for row in rows)
        self.stdout.write(f"{'Setting':<{width}}  {'Source':<14}  Value")
        for row in rows:
            source, value = row["source"], row["value"] or (row["if_unset"] and f"({row['if_unset']})")
            if source == Origin.FILE:
                source = f"file, line {row['line']}"
            elif row["line"]:
                value += f"  (overrides line {row['line']} of the file)"
            self.stdout.write(f"{row['name']:<{width}}  {source:<14}  {value}".rstrip())
        self.stdout.write("\n")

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
