"""The failures that a user is meant to see. Anything else is a bug in the generator."""


class InputError(Exception):
    """Bad input or usage: exit status 2. The message names the file, the key and the fix."""


class CheckError(Exception):
    """A check of generated code failed: exit status 1."""


class CallError(Exception):
    """A generated function, called from Python, returned an error code."""

    def __init__(self, function: str, code: int, meaning: str) -> None:
        super().__init__(f"{function}: {meaning}")
        self.code = code
