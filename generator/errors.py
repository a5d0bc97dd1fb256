"""The two failures that a user is meant to see. Anything else is a bug in the generator."""


class InputError(Exception):
    """Bad input or usage: exit status 2. The message names the file, the key and the fix."""


class CheckError(Exception):
    """A check of generated code failed: exit status 1."""
