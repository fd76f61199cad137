# One board, on which the ztest image prints its results.
duration: 20s
nodes:
  - {name: board, at: [0, 0, 0], role: sink}
