# A sleeping leaf behind a router. It rotates its keys, and both answer a challenge.
duration: 45s
seed: 1
channel: {exponent: 5, shadowing_db: 0, fading_db: 1}
config:
  reading_interval: 3s
  poll_interval: 2s
  key_update_interval: 12s
  handshake_interval: 30s
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: router, at: [13, 0, 0]}
  - {name: leaf, at: [26, 0, 0], role: leaf}
events:
  - {at: 25s, challenge: {nodes: all}}
