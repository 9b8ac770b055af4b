"""Death in hospital, on the cohort of Harutyunyan et al. (2019). Sources give it as each stay's `label`."""

from clinray.risk.outcomes.classes import Classes
from clinray.risk.tasks.task import Task


class Mortality(Task):
    outcome, own_question, inpatients, icu_benchmark = Classes, False, True, True
    title, event, cases = "In-hospital mortality", "death in hospital", "deaths"
