# Written from the SCPI manual. Not tried on hardware.
description: Druck PACE5000 or PACE6000 pressure controller
driver: pace
identity: PACE
# The ramp rate and the in-limits band stay as on the panel. To set them, add for example:
# setup: [":SOUR:PRES:INL 0.005", ":SOUR:PRES:INL:TIME 5"]
