"""The ways in which a job ends early on purpose."""


class InputError(Exception):
    """Refused input or a wrong call. The message is one line that names the cause and the way out."""


class Cancelled(Exception):
    """The user stopped the job."""


def ensure_not_newer(version: int, known: int, origin: object) -> None:
    if version > known:
        raise InputError(f"{origin} was made by a newer CTASeg. Update CTASeg to use it.")
