# Pairs of nodes, too far apart to hear each other. The benchmark finds them by these names.
duration: 38s
seed: 1
channel: {shadowing_db: 0, fading_db: 0}
config: {txpower_policy: fixed, txpower_fixed_dbm: 0, reading_interval: 1s}
nodes:
  # A first contact, the handshake that the events ask for, and then one key update.
  - {name: hopseal-sink, at: [0, 0, 0], role: sink, config: {reading_interval: 0s, key_update_interval: 20s}}
  - {name: hopseal, at: [5, 0, 0], start: 1s, config: {reading_interval: 0s, key_update_interval: 20s}}
  - {name: baseline-sink, at: [0, 10000, 0], role: sink, config: {reading_interval: 0s}}
  - {name: baseline, at: [5, 10000, 0], start: 1s, config: {reading_interval: 0s}}
  # Readings at each security level.
  - {name: level1-sink, at: [0, 20000, 0], role: sink, config: {security_level: 1}}
  - {name: level1, at: [5, 20000, 0], config: {security_level: 1}}
  - {name: level2-sink, at: [0, 30000, 0], role: sink, config: {security_level: 2}}
  - {name: level2, at: [5, 30000, 0], config: {security_level: 2}}
  - {name: level3-sink, at: [0, 40000, 0], role: sink, config: {security_level: 3}}
  - {name: level3, at: [5, 40000, 0], config: {security_level: 3}}
  - {name: level5-sink, at: [0, 60000, 0], role: sink, config: {security_level: 5}}
  - {name: level5, at: [5, 60000, 0], config: {security_level: 5}}
  - {name: level6-sink, at: [0, 70000, 0], role: sink, config: {security_level: 6}}
  - {name: level6, at: [5, 70000, 0], config: {security_level: 6}}
  - {name: level7-sink, at: [0, 80000, 0], role: sink, config: {security_level: 7}}
  - {name: level7, at: [5, 80000, 0], config: {security_level: 7}}
events:
  - {at: 12s, console: {node: hopseal, line: hopseal rekey}}
  - {at: 12s, console: {node: baseline, line: hopseal rekey}}
