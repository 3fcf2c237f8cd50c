"""A Snakemake logger plugin that gives each step one line. Snakemake's own log file keeps everything."""

import logging
import re
import sys
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

# Snakemake gives these no event by which to know them. Whatever else it says is shown.
_CHATTER = re.compile(
    r"Assuming unrestricted|host: |Building DAG|Using shell|Select jobs|Activating conda|Removing (temporary )?output"
    r"|Downloading and installing|Environment for|Cleaning up conda|Complete log|Elapsed time|Shutting down"
    r"|Exiting because a job|Will exit after|Waiting at most|Trying to restart|SLURM run ID|No (SLURM )?account"
    r"|Job \d+ has been submitted|Cleaning up SLURM|The 'squeue' status command"
    r"|Your conda installation is not configured to use strict|Touching output file|Auto-selected partition"
)
_UNFINISHED = "At least one job did not complete successfully"


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.done = self.total = 0
        self.steps: dict[int, str] = {}
        self.failed: set[int] = set()
        self.errors: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if line := self.describe(vars(record), record.getMessage()):
            print(f"{line}\n", end="", file=sys.stderr, flush=True)

    def describe(self, facts: dict[str, Any], message: str) -> str:
        match facts.get("event"):
            case LogEvent.RUN_INFO if "stats" in facts:
                self.total = facts["stats"]["total"]
            case LogEvent.PROGRESS:
                self.done, self.total = facts["done"], facts["total"]
            case LogEvent.JOB_INFO if facts["shellcmd"]:
                return self._starting(facts)
            case LogEvent.JOB_ERROR if facts["jobid"] not in self.failed:
                self.failed.add(facts["jobid"])
                return self._failure(facts)
            case LogEvent.ERROR | None if _UNFINISHED in message:
                return f"Stopped with {self.done} of {self.total} steps done. Mend any error above, then run again."
            case LogEvent.ERROR | None if target := re.search(r"No rule to produce (\S+)", message):
                return f"Error: there is no command or target named {target[1]}; `help` lists them"
            case LogEvent.ERROR | None if message.startswith("RuleException:\nCalledProcessError"):
                # It quotes the whole command. The job's own failure follows, but a killed job's log cannot say why.
                if "died with <Signals.SIGKILL" in message:
                    return "A job was killed, which most often means that memory ran out"
            case LogEvent.ERROR | None if not _CHATTER.match(message):
                if env := re.match(r"Creating conda environment .*?([\w-]+)\.yaml", message):
                    return f"Building the {env[1]} environment, once for all your studies"
                return message
        return ""

    def _starting(self, job: dict[str, Any]) -> str:
        again = ", again" if job["jobid"] in self.failed else ""
        self.failed.discard(job["jobid"])
        step = self.steps[job["jobid"]] = " ".join([job["rule_name"], *job["wildcards"].values()])
        return f"[{self.done:>{len(str(self.total))}}/{self.total} done] {step}{again}"

    def _failure(self, job: dict[str, Any]) -> str:
        step = self.steps.get(job["jobid"], job["rule_name"])
        logs = [Path(log) for log in job["log"] if Path(log).is_file()]
        said = logs[0].read_text(errors="replace").strip().rpartition("\n")[2] if logs else ""
        if said in self.errors:
            return f"{step} failed for the same reason"
        if said.startswith("Error: "):
            self.errors.add(said)
        # An executor's message tells of what the job could not: a time limit, or a refused submission.
        executor = (job["rule_msg"] or "").partition("\n")[0].partition(" Detailed")[0]
        # A job that ran out of time did not choose its last line, and a local one has printed its `Error:` already.
        if "TIMEOUT" in executor or (said.startswith("Error: ") and not executor):
            said = ""
        cause = f"{executor} {said}".strip()
        return f"{step} failed{cause and ': '}{cause}" + "".join(f"\n  Log: {log}" for log in logs)
