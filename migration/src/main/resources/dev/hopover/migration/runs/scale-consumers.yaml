description: "Consumers join and leave in the middle of a blast, with work in hand."
customers: 4
duration: 7s
consumers: 2
routes:
  blast:
    rate: 600
    burst: 20
    shadow: { workers: 100, prefetch: 100, work: 200ms }
events:
  - { at: 1s, consumers: 4 }
  - { at: 3s, consumers: 2 }
  - { at: 4s, consumers: 3 }
  - { at: 6s, consumers: 2 }
healthy:
  events: []
