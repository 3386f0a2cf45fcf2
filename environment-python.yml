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
  - sentencepiece
  - pillow
  - tifffile
  - ffmpeg  # The command, which writes the tests' videos.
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
  - pip:
      - pillow-heif  # Writes the tests' HEIC files.
