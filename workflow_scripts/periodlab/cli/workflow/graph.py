"""Reads the rules as a graph: which files a run asks for, and a digest of all that each job's result depends on."""

import os
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.iocontainers import Wildcards

from periodlab.cli.workflow.commands import module_of
from periodlab.core.code_hash import code_hash
from periodlab.core.files import digest
from periodlab.layout import ROOT

URGENT = 100


class Job(NamedTuple):
    # Snakemake's Rule.
    rule: Any
    wildcards: frozenset[tuple[str, str]] = frozenset()


class Graph:
    """`fingerprint` gives the content of a file that no rule of ours makes. `ignored` files decide no result."""

    def __init__(self, workflow: Any, fingerprint: Callable[[Path], str], ignored: Collection[str]) -> None:
        self._workflow, self._fingerprint, self._ignored = workflow, cache(fingerprint), ignored
        self._producer, self._inputs = cache(self._find_producer), cache(self._expand_inputs)
        self._lineage, self.asked = cache(self._trace), cache(self._asked)
        self._before = cache(self.upstream)

    def lineage(self, rule: Any, wildcards: Any) -> str:
        """Changes with the job's code, settings or inputs, and with those of any job that it depends on.

        As a param, it outdates a result whatever the times of files, and whichever steps before it have failed.
        """
        return self._lineage(Job(rule, frozenset(wildcards.items())))

    def priority(self, rule: Any, own: int, urgent: tuple[str, ...], wildcards: Any) -> int:
        """Snakemake does not pass a job's priority on to the jobs that it waits for."""
        first = self._before(urgent)
        return own + URGENT * any(
            str(output.apply_wildcards(dict(wildcards.items()))) in first for output in rule.output
        )

    def upstream(self, files: Iterable[str], stop: Collection[str] = ()) -> set[str]:
        """Those files, and all that they are made from, without looking behind the files in `stop`."""
        found: set[str] = set()
        waiting = list(map(str, files))
        while waiting:
            if (file := waiting.pop()) not in found:
                found.add(file)
                if file not in stop and file not in self._ignored and (job := self._producer(file)):
                    waiting += self._inputs(job)
        return found

    def made_with(self, files: Iterable[str]) -> set[str]:
        """Every output of the jobs of ours that it takes to make those files."""
        jobs = {job for file in self.upstream(files) if (job := self._producer(file)) and module_of(job.rule)}
        return {str(output.apply_wildcards(dict(job.wildcards))) for job in jobs for output in job.rule.output}

    def _asked(self, *stop: str) -> set[str]:
        """The files that the run's targets need, under whatever names another workflow has imported our rules."""
        workflow = self._workflow
        files: list[str] = []
        for target in workflow.dag_settings.targets or [workflow.default_target]:
            if workflow.is_rule(target):
                rule = workflow.get_rule(target)
                files += rule.output or self._inputs(Job(rule))
            else:
                files.append(target if Path(target).is_absolute() else os.path.relpath(target))
        return self.upstream(files, stop)

    def _find_producer(self, file: str) -> Job | None:
        rule = next((rule for rule in self._workflow.rules if rule.is_producer(file)), None)
        return rule and Job(rule, frozenset(rule.get_wildcards(file).items()))

    def _expand_inputs(self, job: Job) -> list[str]:
        return [str(file) for file in job.rule.expand_input(dict(job.wildcards))[0] if file not in self._ignored]

    def _trace(self, job: Job) -> str:
        wildcards = Wildcards(fromdict=dict(job.wildcards))
        # Two of the params are this digest and the job's surroundings.
        params = [value for name, value in job.rule.params._allitems() if name not in ("lineage", "environment")]
        own = [value(wildcards) if callable(value) else value for value in params]
        inputs = {file: self._origin(file) for file in self._inputs(job)}
        return digest([code_hash(module_of(job.rule)), _envs(), job.rule.shellcmd, own, inputs])[:32]

    def _origin(self, file: str) -> str:
        job = self._producer(file)
        return self._lineage(job) if job and module_of(job.rule) else self._fingerprint(Path(file))


@cache
def _envs() -> list[str]:
    return [path.read_text(encoding="utf-8") for path in sorted((ROOT / "envs").glob("*.yaml")) if path.stem != "dev"]
