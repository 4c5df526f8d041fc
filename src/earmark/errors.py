"""What can go wrong. Each message is one line that a user can act on."""


class EarmarkError(Exception):
    """A failure that earmark understands. The command line exits with status 1."""


class InputError(EarmarkError):
    """Bad input or usage. The command line exits with status 2."""


class NoSpeech(InputError):
    """A recording holds no words, which says nothing about what is in the video."""


class SetupError(InputError):
    """Something that the settings need is missing: a model, a device, an extra or consent."""


class ModelFailure(EarmarkError):
    """A model gave no usable reply. For a candidate generator, this costs only its vote."""


class Cancelled(EarmarkError):
    """Raised by a progress callback to stop the work."""
