description: "Delays, nacks, retries, batches and keys, back through every stage and forward again, on default gates."
customers: 5
stage: pulsar
duration: 9s
routes:
  nacked: { rate: 200, shadow: { workers: 4, work: 1ms..3ms, nack-rate: 5% } }
  delayed: { rate: 300, delay: 0s..3s }
  keyed: { rate: 200, burst: 20, ordered: true, batching: true }
  retried:
    rate: 200
    burst: 10
    batching: true
    routing-keys: [order.created, user.created]
    rabbitmq: { exchange-type: topic }
    subscribers: { billing: { bindings: "order.#" }, audit: { bindings: "#" } }
    retry: { backoff: 200ms }
    shadow: { nack-rate: 5% }
flips:
  - { at: 1s, stage: cutover }
  - { at: 2s, stage: rabbitmq }
  - { at: 3s, stage: shadow }
  - { at: 4s, stage: cutover, force: true }
