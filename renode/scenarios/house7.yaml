# A house on two floors. The far rooms need three hops, and the garden's sensor is a leaf that
# sleeps between polls. Someone carries the tag away from the sink, and the hall's router reboots.
duration: 2min
seed: 1
channel: {exponent: 5, floor_loss_db: 18, shadowing_db: 0, fading_db: 1}
config: {reading_interval: 5s, key_update_interval: 30s, handshake_interval: 90s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: hall, at: [13, 2, 0]}
  - {name: kitchen, at: [27, 0, 0]}
  - {name: garden, at: [38, 6, 0], role: leaf, config: {poll_interval: 5s}}
  - {name: landing, at: [15, 3, 1]}
  - {name: bedroom, at: [26, 8, 1]}
  - {name: tag, at: [-1, 2, 0]}
events:
  - {at: 20s, move: {node: tag, to: [-4, 8, 0], speed: 0.1 m/s}}
  - {at: 65s, reboot: hall}
