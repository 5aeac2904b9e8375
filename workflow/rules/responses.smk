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


rule simulate:
    output:
        demo_files(),
    log:
        "results/logs/simulate.log",
    params:
        job=lambda wildcards: job("simulate", seed=settings.seed),
    resources:
        **needs(base_mb=600, minutes=5),
    shell:
        RUN


rule response:
    input:
        SIMULATED,
    output:
        layout.RESPONSES,
    log:
        "results/logs/responses/{recording}.log",
    params:
        job=response_job,
    resources:
        **needs(base_mb=1000, minutes=20),
    shell:
        RUN


rule download:
    localrule: True
    log:
        "results/logs/download.log",
    params:
        job=lambda wildcards: job("download", study=settings.study),
    shell:
        RUN
