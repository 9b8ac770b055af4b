"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something the user can put right.

    The message is one line that names the cause and the fix. It may name a file, row or column, but never quotes
    note text or a patient's id, since terminals and job logs are not places for patient data.
    """
