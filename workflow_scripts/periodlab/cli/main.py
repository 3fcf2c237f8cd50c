"""Chooses between the commands. Anything that is not one goes to Snakemake."""

import sys

from periodlab.core.errors import UserError
from periodlab.core.processes import collect_garbage_seldom

_HELP = """\
periodlab [TARGET] [SNAKEMAKE OPTIONS]   run the studies in this folder's config, on all cores
    period, adapter, simulation   one study and its report (by default, all that the config has)
    estimate     what is still to be generated and bought
    scale        the calibration alone
    train        the adapters alone
    rewritten    the corpora named in adapter.rewriting, rewritten
    reference    the study's corpora as counts, for use without their texts
    deposit      an archive of the study, without human books
periodlab init DIR                       start a study of your own in DIR
periodlab score PATH... [--csv OUT]      place files, folders or tables of stories on the study's scale
periodlab score --show FILE              print the prose that is measured; with --removed, what is not
periodlab rewrite FILE [--out OUT]       rewrite a document with the study's adapter; also --html OUT, --model NAME
periodlab rewrite --audit PAIRS          run the fact gate on a table of `source, rewrite`
periodlab test [PYTEST OPTIONS]          lint, types and tests
periodlab bench [NAME...]                write results/benchmarks.csv; on a GPU, add --env llm-cuda

`--profile slurm` sends the jobs to a cluster, and `-n` shows them without running any.
In a checkout, `./run` is this command. `--help` lists Snakemake's options."""


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Error: periodlab does not run on Windows itself; run it in WSL 2")
    collect_garbage_seldom()
    try:
        match sys.argv[1:]:
            case ["help", *_]:
                print(_HELP)
            case ["init", *arguments]:
                from periodlab.cli.init import init

                init(arguments)
            case ["score", *arguments]:
                from periodlab.cli.score_command import score

                score(arguments)
            case ["rewrite", *arguments]:
                from periodlab.cli.rewrite_command import rewrite

                rewrite(arguments)
            case ["test", *arguments]:
                from periodlab.cli.develop import test

                test(arguments)
            case ["bench", *arguments]:
                from periodlab.cli.develop import bench

                bench(arguments)
            case arguments:
                from periodlab.cli.launch import become_snakemake

                become_snakemake(arguments)
    except UserError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
