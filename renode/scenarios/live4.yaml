# For `hopseal sim --live`: a sleeping leaf two hops from the sink, and a day to try a gateway on it.
duration: 24h
seed: 1
channel: {exponent: 5, shadowing_db: 0, fading_db: 1}
config: {reading_interval: 5s, poll_interval: 2s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: hall, at: [13, 0, 0]}
  - {name: kitchen, at: [13, 9, 0]}
  - {name: garden, at: [26, 0, 0], role: leaf}
