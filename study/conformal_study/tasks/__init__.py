"""The registry of tasks. A study that says nothing else has the first."""

from . import classification, regression

TASKS = {task.name: task for task in (classification.TASK, regression.TASK)}
