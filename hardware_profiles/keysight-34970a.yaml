# Written from the command reference. Not tried on hardware.
description: Keysight 34970A or 34972A with 34901A cards
driver: scpi-daq
identity: ",3497[02]A,"
serial: {baud: 57600, flow_control: xon-xoff}
timeout: 20 s

reset: ["*RST", "*CLS"]
ranges:
  volts: [0.1, 1, 10, 100]
  amps: [0.01, 0.1, 1]
configure:
  volts:
    - "CONF:VOLT:DC {range},(@{channel})"
    - "VOLT:DC:NPLC 2,(@{channel})"
    - "INP:IMP:AUTO ON,(@{channel})"
  amps:
    - "CONF:CURR:DC {range},(@{channel})"
    - "CURR:DC:NPLC 2,(@{channel})"
  rtd:
    - "CONF:TEMP FRTD,85,(@{channel})"
    - "TEMP:TRAN:FRTD:RES 100,(@{channel})"
# Every CONF replaces the scan list and the reply format, so these come last.
prepare_scan:
  - "ROUT:SCAN (@{channels})"
  - "FORM:READ:CHAN ON"
scan: "READ?"
