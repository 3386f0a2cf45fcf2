# Python is for tests and benchmarks only: it supplies the independent implementations.
name: lupi-python
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch=2.10.*=cpu*
  - torchvision
  - timm
  - transformers
  - pillow
  - protobuf
  - pip
  - numpy
  - scipy
  - scikit-learn
  - cvxopt
  - pytest
  - ruff
  - mypy
