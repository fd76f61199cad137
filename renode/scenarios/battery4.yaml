# Only the sink has mains. Two sleeping routers in a row carry a sleeping leaf for an hour, through
# key rotations and a reboot.
duration: 1h
measure_from: 5min
seed: 1
drift_ppm: 40
channel: {exponent: 5, shadowing_db: 0, fading_db: 1}
config: {wake_interval: 500ms, key_update_interval: 10min, handshake_interval: 25min}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: near, at: [13, 0, 0]}
  - {name: far, at: [26, 0, 0]}
  - {name: leaf, at: [39, 0, 0], role: leaf}
events:
  - {at: 31min, reboot: near}
  - {at: 10min, send: {from: sink, to: leaf, bytes: 200, every: 10min, count: 5}}
