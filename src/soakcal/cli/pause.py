from soakcal.cli.status import request_command

command = request_command(
    "pause", "Pause a run: vented, and held at temperature.", "The run was asked to pause."
)
