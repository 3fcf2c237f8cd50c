# Not part of the study: the `periodlab` command runs this file alone.
from periodlab.cli.workflow.liveness import reserve_envs

reserve_envs(logger)


rule interpreter:
    """Build an env, and record where its Python is."""
    output:
        path="{env,[a-z-]+}",
    log:
        "{env}.log",
    conda:
        "../envs/{env}.yaml"
    shell:
        "command -v python > {output.path:q} 2> {log:q}"
