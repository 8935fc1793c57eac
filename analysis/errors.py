"""The failures that the product expects. Any other exception is a bug."""


class HepanodeError(Exception):
    """A failure whose message is written for the user and names no patient."""


class Declined(HepanodeError):
    """The input cannot give a trustworthy answer, and trying again will not change that."""


class Irrelevant(Declined):
    """A series of another kind or body part altogether, which nobody would expect to be analysed."""


class TryLater(HepanodeError):
    """A peer or a resource is unavailable for now."""


class SetupError(HepanodeError):
    """The call, the config or the installation is wrong; the message says how to mend it."""


class Unavailable(TryLater):
    """What is missing has nothing to do with this input, so the attempt does not count against it."""
