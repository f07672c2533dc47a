# Written from published clients' command lists. Not tried on hardware.
description: Weiss or Vötsch chamber, SimServ protocol (TCP port 2049)
driver: simserv
send_terminator: "\r"
reply_terminator: "\r\n"
