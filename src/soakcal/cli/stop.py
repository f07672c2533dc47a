from soakcal.cli.status import request_command

command = request_command(
    "stop", "Stop a run safely. It can be resumed.", "The run was asked to stop safely."
)
