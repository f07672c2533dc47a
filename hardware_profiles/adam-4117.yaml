# Written from the user's manual. Not tried on hardware.
description: Advantech ADAM-4117, ASCII protocol
driver: adam
identity: "4117"
send_terminator: "\r"
reply_terminator: "\r"
timeout: 2 s
volt_ranges: {0C: 0.15, 0B: 0.5, 0A: 1, 09: 5, 08: 10, 15: 15}
