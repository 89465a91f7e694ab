"""The registry of tasks. A study that says nothing else has the first."""

from . import classification, decisions, experiment, losses, regression

TASKS = {
    task.key: task
    for task in (
        classification.TASK,
        regression.TASK,
        experiment.TASK,
        decisions.TASK,
        losses.TASK,
        experiment.ESTIMATORS,
        experiment.FINISHED,
    )
}
