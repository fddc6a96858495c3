# From the root of a checkout: conda env create -f environment.yml
name: rlnotes
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15  # the versions that are tested
  - ipywidgets
  - jupyterlab
  - numba>=0.62,<0.69
  - numpy
  - pandas
  - scipy
  - seaborn
  - pip
  - pip:
      - .  # rlnotes and the rest; conda-forge's Gymnasium is too old
