from benchmarks.inference import prepare, run_jobs
from periodlab.config.inference import Inference
from tests.fixtures.synthetic import make_counts


def test_the_jobs_are_silent_and_write_the_same_bytes_on_any_number_of_threads(tmp_path, capfd):
    prepare(tmp_path, make_counts(blocks=4, effect=0.1), [])
    inputs, written = set(tmp_path.iterdir()), []
    for threads in (1, 3):
        blas = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
        run_jobs(tmp_path, Inference(bootstraps=600, permutations=600, marker_permutations=600), threads, **blas)
        written.append({path.name: path.read_bytes() for path in set(tmp_path.iterdir()) - inputs})
    assert len(written[0]) == 9 and written[0] == written[1]
    assert capfd.readouterr() == ("", "")
