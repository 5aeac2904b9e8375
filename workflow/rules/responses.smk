from heschl.simulate.demo import demo_files

SIMULATED = demo_files() if settings.is_demo else []


def recording_of(wildcards):
    return {recording.name: recording for recording in study().recordings}[wildcards.recording]


def response_job(wildcards):
    recording = recording_of(wildcards)
    return job(
        "responses",
        files=recording.files,
        recording=recording,
        rate=study().rate,
        preprocessing=None if recording.is_ready else settings.preprocessing,
    )


def response_mb(wildcards):
    """Grows with the files, up to a cap: of a long file, only what was heard is read."""
    sizes = (path.stat().st_size for path in recording_of(wildcards).files if path.exists())
    return 700 + min(1200, round(sum(sizes) / 1e6))


rule simulate:
    output:
        demo_files(),
    log:
        "results/logs/simulate.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(base_mb=600, minutes=5),
    params:
        job=lambda wildcards: job("simulate", seed=settings.seed),
    shell:
        RUN


rule response:
    input:
        SIMULATED,
    output:
        layout.RESPONSES,
    log:
        "results/logs/responses/{recording}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards, attempt: response_mb(wildcards) * attempt,
        runtime=lambda wildcards, attempt: 20 * attempt,
    params:
        job=response_job,
    shell:
        RUN


rule download:
    log:
        "results/logs/download.log",
    localrule: True
    params:
        job=lambda wildcards: job("download", study=settings.study),
    shell:
        RUN
