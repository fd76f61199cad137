# One hop under attack: a stranger, a replay of all that went before, and a revocation.
duration: 40s
seed: 1
channel: {shadowing_db: 0, fading_db: 0}
config: {reading_interval: 1s, key_update_interval: 6s, handshake_interval: 14s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: loyal, at: [6, 0, 0]}
  - {name: stolen, at: [0, 6, 0]}
  - {name: stranger, at: [0, -6, 0], credential: foreign}
events:
  - {at: 9s, console: {node: sink, line: hopseal counters}}
  - {at: 10s, replay: {from: 0s, to: 9s, at: [2, 2, 0]}}
  - {at: 20s, console: {node: sink, line: hopseal counters}}
  - {at: 22s, revoke: stolen}
  - {at: 27s, console: {node: sink, line: hopseal counters}}
  - {at: 28s, reboot: sink}
  - {at: 30s, reboot: stolen}
