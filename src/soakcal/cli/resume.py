from soakcal.cli.status import request_command

command = request_command("resume", "Let a paused run go on.", "The run was asked to go on.")
