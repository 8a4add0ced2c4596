"""The error that the command line prints without a traceback."""


class TrialError(Exception):
    """The trial cannot go on. The message says why, and what to try."""
