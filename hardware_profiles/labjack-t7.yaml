# Written from LabJack's register map. Not tried on hardware.
description: LabJack T7, Modbus TCP
driver: labjack
identity: 7
timeout: 2 s
channels: 14
ranges: [0.01, 0.1, 1, 10]
resolution_index: 8
