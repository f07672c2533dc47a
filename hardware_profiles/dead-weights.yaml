description: Dead weights, placed by hand
driver: manual-source
prompt: "Load {stimulus} in all, then press Enter"
