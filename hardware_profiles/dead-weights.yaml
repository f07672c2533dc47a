description: Dead weights, placed by hand
driver: manual-source
weights: yes
prompt: "Load {value} in all. Press Enter, or type the total that is marked on the weights."
release_prompt: "Take all the weights off, then press Enter."
