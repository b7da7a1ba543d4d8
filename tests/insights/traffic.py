"""Seeded traffic through the real actions, with a diary of it that shares no code with the metrics."""

import math
import random
import time
import uuid
from dataclasses import dataclass, field, replace
from datetime import datetime

from memories.actions import curate
from memories.actions.learn import learn
from memories.actions.react import react
from memories.models import Occasion, Search
from memories.search import actions, log
from memories.search.ranking import Match
from workspaces.actions.keys import create_key
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor, RunContext

WORDS = ["gateway", "invoice", "printer", "thumbnail", "webhook", "cronjob", "sitemap", "bastion"]
REPOS = ["acme/shop", "acme/app", ""]


@dataclass
class Entry:
    kind: str
    at: datetime
    by: Actor
    repo: str
    domains: set
    facts: dict = field(default_factory=dict)


class Traffic:
    def __init__(self, team):
        self.team, self.chance = team, random.Random(7)
        self.diary, self.lessons, self.doubts, self.served_in = [], {}, [], {}
        service, _ = create_key("CI", actor=team.owner.actor, is_service=True)
        self.agents = [
            self._agent(team.member, "codex", "small"),
            self._agent(team.member, "cursor", "small"),
            self._agent(team.teammate, "codex", "large"),
            self._agent(team.curator, "claude-code", ""),
            Actor(team.workspace, Role.MEMBER, key=service, client="curl"),
        ]

    def _agent(self, person, client, model):
        return replace(person.actor, key=person.key, client=client, run=RunContext(uuid.uuid4(), model=model))

    def act(self, at):
        acts = {self.learn: 2, self.search: 8, self.offer: 2, self.react: 6, self.review: 2}
        (act,) = self.chance.choices(list(acts), list(acts.values())) if self.lessons else [self.learn]
        with scope.enter(self.chance.choice(self.agents)) as agent:
            act(at, agent, self.chance.choice(REPOS))

    def learn(self, at, agent, repo):
        title, domain = f"The {self.chance.choice(WORDS)} needs {len(self.diary)}", self._domain()
        memory = learn({"title": title, "body": title, "repo": repo, "domain": domain}, actor=agent).memory
        self.lessons[memory] = Entry("lesson", at, agent, repo, {domain}, {"is_verified": False})
        self.diary.append(self.lessons[memory])

    def search(self, at, agent, repo):
        answer = actions.ask({"query": self._question(), "repo": repo, "limit": 2}, actor=agent)
        self._served("search", at, agent, repo, answer)

    def offer(self, at, agent, repo):
        """A hook or a brief, which gives the latest lesson or stays silent."""
        answer = actions.Answer("", [Match(list(self.lessons)[-1])] * self.chance.randint(0, 1), False, [])
        occasion = self.chance.choice([Occasion.PROMPT, Occasion.FAILURE, Occasion.BRIEF])
        log.record(occasion, answer.matches, answer.text, repo=repo, started=time.monotonic(), actor=agent)
        self._served("offer", at, agent, repo, answer)

    def react(self, at, agent, repo):
        served = [memory for asker, memory in self.served_in if asker == agent]
        memory = self.chance.choice([*served, self.chance.choice(list(self.lessons))])
        lesson = self.lessons[memory]
        verdicts = ["helped"] * 4 + ["irrelevant"] + ["wrong"] * 2 * (not self._doubt(memory))
        verdict = self.chance.choice(verdicts)
        react(memory, {"verdict": verdict, "note": str(at)}, actor=agent)
        used_in = self.served_in.get((agent, memory)) or lesson.repo
        models = {agent.run and agent.run.model, lesson.by.run and lesson.by.run.model} - {None, ""}
        helped = {
            "helped": True,
            "helped_others": agent.id != lesson.by.id,
            "helped_other_repo": lesson.repo not in ("", used_in),
            "helped_other_tool": agent.client != lesson.by.client or len(models) == 2,
        }
        self.diary.append(
            Entry("reaction", at, agent, used_in, lesson.domains, helped if verdict == "helped" else {})
        )
        if verdict == "wrong":
            self.doubts.append(replace(lesson, kind="doubt", at=at, facts={"memory": memory, "closed": None}))

    def review(self, at, agent, repo):
        # The latest doubt always waits, so that the queue is never empty.
        memory = next((one.facts["memory"] for one in self.doubts[:-1] if not one.facts["closed"]), None)
        with scope.enter(self.team.curator.actor) as curator:
            if memory:
                curate.keep(memory, actor=curator)
                doubt = self._doubt(memory)
                doubt.facts["closed"] = at
                waited = {"seconds": int((at - doubt.at).total_seconds())}
                self.diary.append(replace(doubt, kind="decision", at=at, facts=waited))
                curate.verify(memory, actor=curator)
                self.lessons[memory].facts["is_verified"] = True

    def _domain(self):
        return self.chance.choice(["engineering", "support"])

    def _question(self):
        return " ".join(self.chance.sample([*WORDS, "zebra", "quartz", "violin"], self.chance.randint(1, 2)))

    def _doubt(self, memory):
        return next((one for one in self.doubts if one.facts == {"memory": memory, "closed": None}), None)

    def _served(self, kind, at, agent, repo, answer):
        milliseconds = self.chance.randint(3, 900)
        with scope.writing():
            Search.objects.filter(created_at=at).update(milliseconds=milliseconds)
        facts = {
            "is_answered": any(not match.is_weak for match in answer.matches),
            "tokens": math.ceil(len(answer.text.encode()) / 4),
            "milliseconds": milliseconds,
        }
        entry = Entry(kind, at, agent, repo, set(), facts)
        for match in answer.matches:
            domains = self.lessons[match.memory].domains
            entry.domains |= domains
            self.served_in[agent, match.memory] = repo
            self.diary.append(
                Entry("hit", at, agent, repo, domains, {"warned": bool(self._doubt(match.memory))})
            )
        self.diary.append(entry)

    def count(self, is_within, end, is_wanted):
        """The figures for the moments that `is_within` accepts, of which `end` is the last."""
        entries = [one for one in self.diary if is_within(one.at) and is_wanted(one)]

        def facts(name, *kinds):
            return [one.facts.get(name, 0) for one in entries if one.kind in kinds]

        actors = [one.by for one in entries if one.kind in ("lesson", "search", "offer", "reaction")]
        doubts = (one for one in self.doubts if is_wanted(one) and one.at <= end)
        queued = [one.at for one in doubts if not one.facts["closed"] or one.facts["closed"] > end]
        answered, helping = facts("is_answered", "search"), ("helped", "helped_others")
        return {
            "searches": len(answered),
            "answered": sum(answered),
            "unanswered": answered.count(False),
            "answered_share": mean(answered),
            "offered": sum(facts("is_answered", "offer")),
            "learned": len(facts("", "lesson")),
            "active_people": len({one.user for one in actors if one.user}),
            "active_agents": len({(one.key, one.client) for one in actors}),
            "tokens": sum(facts("tokens", "search", "offer")),
            "latency_p50_ms": percentile(facts("milliseconds", "search"), 50),
            "latency_p95_ms": percentile(facts("milliseconds", "search"), 95),
            "reactions": len(facts("", "reaction")),
            **{
                name: sum(facts(name, "reaction"))
                for name in (*helping, "helped_other_repo", "helped_other_tool")
            },
            "hits": len(facts("", "hit")),
            "warned_share": mean(facts("warned", "hit")),
            "queue_size": len(queued),
            "queue_age_seconds": int((end - min(queued)).total_seconds()) if queued else None,
            "decisions": len(facts("", "decision")),
            "decision_seconds": percentile(facts("seconds", "decision"), 50),
        }

    def count_present(self, is_wanted):
        verified = [one.facts["is_verified"] for one in self.lessons.values() if is_wanted(one)]
        return {"memories": len(verified), "verified_share": mean(verified)}


def mean(values):
    return sum(values) / len(values) if values else None


def percentile(values, percent):
    enough = (
        one for one in sorted(values) if 100 * sum(other <= one for other in values) >= percent * len(values)
    )
    return next(enough, None)
