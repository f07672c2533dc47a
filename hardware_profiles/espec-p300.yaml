# Written from the maker's own client library. Not tried on hardware.
description: ESPEC chamber with a P300 or SCP-220 controller
driver: espec
serial: {baud: 19200}  # the SCP-220 is usually at 9600
send_terminator: "\r\n"
reply_terminator: "\r\n"
timeout: 3 s
pause_after_query: 0.2 s
pause_after_setting: 0.5 s
