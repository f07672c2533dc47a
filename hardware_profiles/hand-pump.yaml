description: Hand pump with a gauge
driver: manual-source
prompt: "Pump to {value}. Type what the gauge reads, or press Enter if it is exact."
release_prompt: "Open the vent valve, then press Enter."
