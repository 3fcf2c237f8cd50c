import os
import subprocess
import sys

from periodlab.layout import import_path

JOB = """
import sys
from periodlab.core.errors import UserError
from periodlab.core.job import run_job

def fail(why: str) -> None:
    raise UserError(why)

run_job(fail)
"""


def test_a_run_shows_each_error_once_and_every_log_has_it(tmp_path):
    variables = {"PYTHONPATH": str(import_path()), "PERIODLAB_JOB_GPUS": "0", "PERIODLAB_RUN": str(tmp_path)}
    jobs = [
        subprocess.run([sys.executable, "-c", JOB, "--why", why], env=os.environ | variables, capture_output=True)
        for why in ("one", "one", "two")
    ]
    assert [job.stdout for job in jobs] == [b"Error: one\n", b"", b"Error: two\n"]
    assert [job.stderr for job in jobs] == [b"Error: one\n", b"Error: one\n", b"Error: two\n"]
