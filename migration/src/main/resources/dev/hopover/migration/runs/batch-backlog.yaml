description: "Batches pile up with no consumer, and Pulsar reports entries instead of messages."
customers: 2
duration: 2s
consumers: 0
routes:
  blast:
    rate: 2500
    burst: 1250
    batching: true
    gates: { p99-lag: 1m }
events:
  - { at: 5s, consumers: 1 }
healthy:
  routes: { blast: { batching: false } }
