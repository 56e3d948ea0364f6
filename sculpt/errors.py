"""The one error and the one warning that sculpt raises on purpose."""


class SculptError(Exception):
    """Something the caller can put right. The message names the cause and the remedy."""


class SculptWarning(UserWarning):
    """An assumption that sculpt made about its input, and that the caller may want to overrule."""
