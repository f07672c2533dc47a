# Written from the makers' register lists. Not tried on hardware.
description: Chamber with a Watlow F4 controller
driver: modbus-chamber
timeout: 2 s

numbers: integer
identity: {at: 0, value: 5270}
air: 100
set_point: 300
limits: [602, 603]
decimals_at: 606
units: {at: 901, celsius: 1, fahrenheit: 0}
program:
  running: {at: 200, values: [2, 3]}
  end: {at: 1217, value: 1}
outputs: {at: [2000, 2010, 2020, 2030, 2040, 2050, 2060, 2070], on: 1}
# A builder may wire limit trips to the digital inputs, at 201, 213, 225 and 237. Add yours here.
alarm_unless:
  sensor input error: {at: 101, values: 0}
