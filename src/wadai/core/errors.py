"""The one error that wadai raises for something that its user can mend."""


class WadaiError(ValueError):
    """Bad input or settings. The message is one sentence with the cause and the remedy."""
