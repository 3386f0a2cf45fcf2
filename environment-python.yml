# For the tests and benchmarks, to which Python supplies the independent implementations.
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
  - pandas
  - nanobind
  - pytest
  - ruff
  - mypy
