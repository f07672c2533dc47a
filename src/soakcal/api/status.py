"""Where a run stands, and requests to it from another process."""

from dataclasses import replace
from pathlib import Path

from soakcal.api import PathName
from soakcal.core.errors import InputError
from soakcal.journal import FILE_NAME, Follower, read_events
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
    found = status_of(history, running=live is not None)
    if found.state == "complete" and (last := last_folder(place)) != place:
        # A verification has used the bench since.
        later = status(last)
        reason = later.stop_reason or "it ended without a word"
        reason = f"{last.name} is unfinished: {reason}" if later.state == "interrupted" else ""
        return replace(found, safe=later.safe, stop_reason=reason or None)
    return found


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
    return next(filter(is_running, _journal_folders(folder)), None)


def last_folder(folder: Path) -> Path:
    """The folder whose run was the last to use the bench. An empty journal has moved nothing."""
    begun = (each for each in _journal_folders(folder)[::-1] if next(read_events(each), None))
    return next(begun, folder)


def _journal_folders(folder: Path) -> list[Path]:
    inside = (path.parent for path in folder.glob(f"verification-*/{FILE_NAME}"))
    numbered = (each for each in inside if each.name.removeprefix("verification-").isdecimal())
    return [folder, *sorted(numbered, key=lambda each: (len(each.name), each.name))]
