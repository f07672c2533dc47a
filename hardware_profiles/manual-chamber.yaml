description: Chamber set by hand
driver: manual-chamber
prompt: "Set the chamber to {value}. Press Enter, or type what you set."
