description: "One nack in a batch brings back its acked neighbours."
customers: 2
duration: 3s
routes:
  blast:
    rate: 500
    burst: 20
    batching: true
    pulsar: { batch-index-ack: false }
    shadow: { nack-rate: 2% }
    drill: true
healthy:
  routes: { blast: { retry: { backoff: 100ms }, drill: false } }
