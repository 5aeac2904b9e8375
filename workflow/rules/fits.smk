"""Responses and features to fitted models."""

import re

from heschl.encoding.registry import MODELS


def fit_inputs(w):
    sets = expand(layout.FEATURES, features=w.features.split("+"))
    return [layout.DATASET.format(group=w.group), *sets]


def fit_job(w):
    recipe = model_recipe(w.model, settings)
    code = code_digest("heschl.stages.fit", recipe["module"])
    return job("fit", **dict(w.items()), recipe=recipe, seed=settings.seed, code=code)


def model_names(networks):
    names = [name for name, entry in MODELS.items() if entry.network == networks]
    return re.sub(r"\?P<\w+>", "?:", "|".join(names))


rule dataset:
    input:
        lambda w: [layout.RESPONSES.format(recording=r.name) for r in study().groups[w.group]],
    output:
        layout.DATASET,
    log:
        "results/logs/datasets/{group}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(base_mb=300, per_input_mb=2, minutes=10),
    params:
        job=lambda w: job(
            "dataset",
            group=w.group,
            recordings=[recording.name for recording in study().groups[w.group]],
            blocks=study().blocks,
            folds=settings.folds,
        ),
    shell:
        RUN


rule fit_ridge:
    input:
        fit_inputs,
    output:
        layout.FIT,
    log:
        "results/logs/fits/{group}/{features}/{model}.log",
    wildcard_constraints:
        model=model_names(networks=False),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(base_mb=1200, per_input_mb=5, minutes=30),
    params:
        job=fit_job,
    shell:
        RUN


use rule fit_ridge as fit_network with:
    wildcard_constraints:
        model=model_names(networks=True),
    resources:
        **needs(base_mb=900, per_input_mb=5, minutes=120),


rule look_inside:
    input:
        layout.FIT,
        fit_inputs,
    output:
        layout.INSIDE,
    log:
        "results/logs/inside/{group}/{features}/{model}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(base_mb=900, per_input_mb=3, minutes=30),
    params:
        job=lambda w: job("inside", **dict(w.items())),
    shell:
        RUN
