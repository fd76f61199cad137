# One link comes down in power, and then loses 15 dB on the way to the sink.
duration: 70s
seed: 1
channel: {shadowing_db: 0, fading_db: 1}
config: {reading_interval: 1s, txpower_objective: radiated}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: node, at: [15, 0, 0]}
events:
  - {at: 30s, loss: {from: node, to: sink, db: 15}}
