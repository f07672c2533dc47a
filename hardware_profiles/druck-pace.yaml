# Written from the SCPI manual. Not tried on hardware.
description: Druck PACE5000 or PACE6000 pressure controller
driver: pace
identity: "(?i)pace"
