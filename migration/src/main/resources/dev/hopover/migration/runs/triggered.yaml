description: "Single sends from many quiet customers, with a long tail of work and some nacks."
customers: 50
skew: 1
duration: 10s
routes:
  triggered:
    rate: 200
    payload: 256..1KB
    shadow: { workers: 8, prefetch: 50, work: { min: 2ms, p50: 10ms, p99: 80ms, max: 200ms }, nack-rate: 1% }
