"""Where a run stands, and requests to it from another process."""

from pathlib import Path

from soakcal.api import PathName
from soakcal.core.errors import InputError
from soakcal.journal import FILE_NAME, Follower
from soakcal.journal.control import Request, is_running, send_request
from soakcal.journal.status import Status, status_of


def status(folder: PathName) -> Status:
    """The state of the run in this folder, or of its verification while that is running."""
    live = live_folder(Path(folder))
    place = live or Path(folder)
    if not (live or (place / FILE_NAME).is_file()):
        raise InputError(f"{place}: not a run folder, as it has no {FILE_NAME}")
    history = Follower(place, keeps_points=False).catch_up()
    if history is None:
        return Status("running" if live else "interrupted", False, 0, 0)
    return status_of(history, running=live is not None)


def request(folder: PathName, wanted: Request) -> Path:
    """Ask a run to `pause`, `resume` or `stop`. Returns the folder of the run that was asked."""
    live = live_folder(Path(folder))
    if live is None:
        state = status(folder).state
        hint = " The same `soakcal run` command resumes it." if state == "interrupted" else ""
        raise InputError(f"{folder}: the run is {state}, so there is nothing to {wanted}.{hint}")
    send_request(live, wanted)
    return live


def live_folder(folder: Path) -> Path | None:
    """The folder that a run is now writing: this one, or a verification's inside it."""
    inside = sorted(path.parent for path in folder.glob(f"*/{FILE_NAME}"))
    verifications = [each for each in inside if each.name.startswith("verification")]
    return next(filter(is_running, [folder, *verifications]), None)
