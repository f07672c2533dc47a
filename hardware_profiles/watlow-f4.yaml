# Written from the makers' register lists. Not tried on hardware.
description: Chamber with a Watlow F4 controller, Modbus RTU
driver: watlow-f4
timeout: 2 s
identity_register: 0
identity: 5270
air_register: 100
input_error_register: 101
set_point_register: 300
decimals_register: 606
units_register: 901
