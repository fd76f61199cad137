# A week on a small solar cell, for the host engine. The two leaves differ only in the harvest gate.
# Their capacitors cannot last the night, so each has to boot and join again every morning.
duration: 7d
seed: 1
config: {signed_interval: 10min}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - name: gated
    at: [10, 0, 0]
    role: leaf
    supply: {capacitor: 10mF, panel: 40uW, daylight: 10h}
  - name: ungated
    at: [-10, 0, 0]
    role: leaf
    supply: {capacitor: 10mF, panel: 40uW, daylight: 10h, gate: false}
