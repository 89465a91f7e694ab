"""The registry of tasks. A study that says nothing else has the first."""

from . import classification, experiment, regression

TASKS = {task.name: task for task in (classification.TASK, regression.TASK, experiment.TASK)}
