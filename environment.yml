name: conformal-study
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - pip
  - make
  - annotated-types>=0.6
  - cloudpickle>=3.0
  - filelock>=3.15
  - fonttools>=4.22
  - jinja2>=3.1
  - joblib>=1.6
  - matplotlib-base>=3.10
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.3
  - psutil>=6
  - pyarrow>=23
  - pydantic>=2.9
  - pytest>=8
  - rich>=13.9
  - scikit-learn>=1.6
  - scipy>=1.14
  - seaborn>=0.13.2
  - threadpoolctl>=3.5
  - tomli-w>=1.0
  - typer>=0.16
