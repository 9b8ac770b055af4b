"""The user's own classes, two or more."""

from clinray.risk.tasks.classes import Classes
from clinray.risk.tasks.task import Task


class Label(Task):
    outcome = Classes
