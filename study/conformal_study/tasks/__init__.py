"""The tasks. Each is one module, which lists its sources, models, methods, metrics and figures."""

from .classification import CLASSIFICATION
from .regression import REGRESSION

TASKS = {task.name: task for task in (CLASSIFICATION, REGRESSION)}
