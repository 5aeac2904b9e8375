# Fits to scores and comparisons.

from heschl.pipeline.resources import scoring_threads


rule statistics:
    input:
        for_groups([layout.DATASET, *paths(layout.FIT, FITS)]),
    output:
        layout.SCORES,
        expand(layout.ENCODING_TABLE, table=layout.SCORE_TABLES),
    log:
        "results/logs/statistics.log",
    conda:
        ENVIRONMENT
    threads: lambda w: scoring_threads(study(), len(FITS))
    resources:
        **needs(**NEEDS["statistics"]),
    params:
        job=lambda w: job(
            "statistics",
            groups=list(study().groups),
            fits=FITS,
            statistics=settings.statistics,
        ),
    shell:
        RUN
