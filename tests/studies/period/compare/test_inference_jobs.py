import subprocess

from periodlab.config.inference import Inference
from tests.fixtures.jobs import job_command, job_environment
from tests.fixtures.period_study import inference_jobs, place_counts
from tests.fixtures.synthetic import make_counts


def test_the_jobs_are_silent_and_write_the_same_bytes_on_any_number_of_threads(tmp_path, capfd):
    place_counts(tmp_path, make_counts(blocks=4, effect=0.1), [])
    inputs, written = set(tmp_path.iterdir()), []
    settings = Inference(bootstraps=600, permutations=600, marker_permutations=600)
    for threads in (1, 3):
        for module, options in inference_jobs(tmp_path, settings, threads):
            strict = job_environment(threads) | {"PYTHONWARNINGS": "error"}
            subprocess.run(job_command(module, **options), env=strict, check=True)
        written.append({path.name: path.read_bytes() for path in set(tmp_path.iterdir()) - inputs})
    assert len(written[0]) == 9 and written[0] == written[1]
    assert capfd.readouterr() == ("", "")
