"""Chooses between the commands. Anything that is not one goes to Snakemake."""

import sys

from periodlab.core.errors import UserError
from periodlab.core.processes import collect_garbage_seldom

_HELP = """\
Texts that you have
  periodlab score PATH...      how old and how strange their grammar is, and why
      --html OUT, --csv OUT    a page that shows the evidence; a table
      --by COLUMN              rank them by model, author or any other label
      --lines FEATURE          quote each use of a feature, such as upon
  periodlab rewrite FILE       rewrite a document in the period's manner

Studies
  periodlab init DIR           start a study of your own in DIR
  periodlab                    run this folder's config.yaml, or the starter
      -n                       show the steps, and run none
      --profile slurm          send them to a cluster
  periodlab period             one study alone; also adapter, simulation
  periodlab estimate           what is still to be generated and bought
  periodlab scale              one part alone; also train, rewritten
  periodlab reference          the study's books as counts, to share
  periodlab deposit            an archive of the study, without human books

For developers: periodlab test [PYTEST OPTIONS], periodlab bench [NAME...]

In a checkout, `./run` is this command. For more, try `periodlab score --help`
or `periodlab rewrite --help`. A study also takes Snakemake's options, which
`periodlab help snakemake` lists."""


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Error: periodlab does not run on Windows itself; run it in WSL 2")
    collect_garbage_seldom()
    try:
        match _with_help_last(sys.argv[1:]):
            case ["help", "snakemake"]:
                from snakemake.cli import get_argument_parser

                get_argument_parser().print_help()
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
            case arguments if arguments[:1] == ["help"] or {"-h", "--help"}.intersection(arguments):
                print(_HELP)
            case arguments:
                from periodlab.cli.launch import become_snakemake

                become_snakemake(arguments)
    except UserError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _with_help_last(arguments: list[str]) -> list[str]:
    """`help score` is `score --help`."""
    match arguments:
        case ["help", "score" | "rewrite" | "init" as command]:
            return [command, "--help"]
    return arguments
