# Twenty quiet minutes. The nRF52840's 24-bit RTC overflows every 512 s, so each node passes that
# twice, and the late start keeps one node's overflows apart from the sink's.
duration: 20min
seed: 1
channel: {shadowing_db: 0, fading_db: 1}
config: {reading_interval: 20s, key_update_interval: 2min, handshake_interval: 7min}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: early, at: [10, 0, 0]}
  - {name: late, at: [0, 25, 0], start: 70s}
