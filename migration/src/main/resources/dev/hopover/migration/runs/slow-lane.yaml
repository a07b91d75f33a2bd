description: "A campaign goes down the lane for single sends, which then wait behind it."
customers: 5
duration: 7s
routes:
  immediate:
    rate: 20
    destinations: shared
    shadow: { workers: 1, prefetch: 1, work: 10ms }
    gates: { p99-lag: 2s }
  bulk:
    rate: 20
    shadow: { workers: 3, prefetch: 100, work: 10ms }
events:
  - { at: 1s, send: 500, route: immediate }
healthy:
  events:
    - { at: 1s, send: 500, route: bulk }
