"""Many runs of a holdout at once."""

import random
from datetime import timedelta

from django.utils import timezone

from memories.teamwork.models import Arm, Holdout, Run
from workspaces.tenancy import scope

PRICES = {"big": {"input": 4, "cached": 0.5, "output": 20}, "*": {"input": 1, "cached": 0, "output": 2}}


def fill(team, count, owner, days=40):
    """A third are held out, and cost twice as much. Returns the runs."""
    chance, start = random.Random(3), timezone.now() - timedelta(days=days)
    domain = team.workspace.domains.first().pk
    with team.scope(), scope.writing():
        holdout = Holdout.objects.create(number=1, percent=33, started_at=start)
        runs = []
        for number in range(count):
            task = number * 3 // 4
            is_held_out, size = task // 3 % 3 == 0, chance.lognormvariate(0, 0.5)
            run = Run(owner_id=owner.user.pk, owner_name=str(owner.user), session=str(number), task=task)
            run.holdout, run.domain_id, run.arm = holdout, domain, Arm.HELD_OUT if is_held_out else Arm.MEMORY
            run.client, run.model = "claude-code", chance.choice(["big", "small"])
            run.repo, run.branch = f"acme/repo-{task % 20}", f"private-branch-{task}"
            run.prompts, run.turns, run.worked_seconds = 1, int(30 * size), int(500 * size)
            run.input_tokens = int(50_000 * size * (1 + is_held_out))
            run.cached_tokens, run.output_tokens = 9 * run.input_tokens, run.input_tokens // 10
            run.outcomes = chance.choice([0, 0.5, 1, 1])
            run.fixes = run.outcomes * (chance.random() < 0.7)
            run.started_at = run.seen_at = start + timedelta(days=days * number / count)
            runs.append(run)
        return Run.objects.bulk_create(runs, batch_size=2_000)
