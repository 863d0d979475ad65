"""What memrt raises. Each error is also the fitting built-in, and its message names the cause and the remedy."""


class MemrtError(Exception):
    """Base of every error that bad input can cause."""


class InputError(MemrtError, ValueError):
    """A story, an array or an option is malformed."""


class InputTypeError(MemrtError, TypeError):
    """An argument has the wrong type."""


class LimitError(InputError):
    """Input is past one of the limits in `memrt.limits`."""


class ModelError(MemrtError, ValueError):
    """A model or checkpoint is damaged, is not memrt's, or cannot be exported."""


class BackendError(MemrtError, RuntimeError):
    """The backend, provider or instruction set asked for cannot run."""


class MissingExtraError(MemrtError, ImportError):
    """An optional dependency is not installed."""


class FileError(MemrtError, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or its folder does not exist."""


class UnknownKeyError(MemrtError, KeyError):
    """A live memory holds no sentence with this key."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes
