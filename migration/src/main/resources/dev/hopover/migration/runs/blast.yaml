description: "Campaigns: each customer in turn sends a thousand messages at once, in batches."
customers: 10
duration: 10s
routes:
  blast:
    rate: 1000
    burst: 1000
    payload: 1KB..4KB
    batching: true
    shadow: { workers: 3, prefetch: 100, work: 1ms }
