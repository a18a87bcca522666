# From the top of a clone: micromamba create -f environment.yml (or conda env create).
name: raterfuse
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu
  - ffmpeg
  - pip
  - pip:
      - --editable .
