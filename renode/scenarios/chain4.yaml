# Three hops in a row: each node hears only its neighbours. Every link changes its key several
# times, and the middle router reboots.
duration: 100s
seed: 1
channel: {exponent: 5, shadowing_db: 0, fading_db: 1}
config: {reading_interval: 2s, key_update_interval: 15s, handshake_interval: 40s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: near, at: [13, 0, 0]}
  - {name: middle, at: [26, 0, 0]}
  - {name: far, at: [39, 0, 0]}
events:
  - {at: 55s, reboot: middle}
