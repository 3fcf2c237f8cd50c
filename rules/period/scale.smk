from periodlab.config.dating import model_file

VARIANTS = {"calibration": CALIBRATION, "variants": study.period.variants}
# The model of the year and strangeness.
DATING = model_file(study.period.dating, study.results).as_posix()


rule calibrate:
    """Fit the scale on the human texts at its two ends."""
    input:
        counts=f"{RESULTS}/scale/counts.parquet",
    output:
        scale=f"{RESULTS}/scale/scale.json",
    log:
        f"{LOGS}/calibrate.log",
    priority: 10
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(calibration=CALIBRATION),
    shell:
        job("grammar.calibration.calibrate --counts {input.counts:q} --scale {output.scale:q}")


rule fit_dating:
    """Fit the year and strangeness on the study's own dated books."""
    input:
        counts=f"{RESULTS}/dating/counts.parquet",
    output:
        model=f"{RESULTS}/scale/dating.npz",
    log:
        f"{LOGS}/fit_dating.log",
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(refit=study.period.dating),
    shell:
        job("grammar.dating.fit --counts {input.counts:q} --model {output.model:q}")


rule place_texts:
    """Place every text on the main scale and on each variant."""
    input:
        counts=f"{PERIOD}/counts.parquet",
        dating=DATING,
    output:
        tables=tables(PERIOD, "scores calibration means backdrop"),
        scores=f"{PERIOD}/variant_scores.parquet",
    log:
        f"{LOGS}/place_texts.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(**VARIANTS),
    shell:
        job("studies.period.compare.place --counts {input.counts:q} --dating {input.dating:q} --tables {output:q}")


rule scale:
    """Make the main calibration and the model of the year, which are all that `score` needs."""
    input:
        rules.calibrate.output,
        DATING,
