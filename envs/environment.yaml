# What the jobs import under `--sdm conda`. Snakemake and heschl come from the calling environment.
channels:
  - conda-forge
dependencies:
  - python==3.12.15
  - jax==0.10.2
  - jaxlib==0.10.2
  - jinja2==3.1.6
  - librosa==1.0.0
  - matplotlib-base==3.11.2
  - mne-base==1.13.2
  - netcdf4==1.7.4
  - nilearn==0.14.1
  - numba==0.68.0
  - numpy==2.5.4
  - optax==0.2.8
  - pandas==3.0.6
  - psutil==7.2.2
  - pybv==0.8.1
  - pydantic==2.14.1
  - pymatreader==1.3.2
  - pysoundfile==0.14.0
  - pyyaml==6.0.3
  - scikit-learn==1.9.1
  - scipy==1.18.1
  - soxr-python==1.1.0
  - xarray==2026.9.0
  - pip
  - pip:
      - dtaidistance==2.5.1
