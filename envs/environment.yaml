# conda env create --file envs/environment.yaml
# Snakemake is not on conda-forge, so the packages come from the same pins that `make` installs.
name: ridgelab
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip
  - pip:
      - -r requirements.txt
