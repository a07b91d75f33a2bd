description: "Sends scheduled for each recipient's best time: mixed delays, from a few large customers and many small ones."
customers: 20
skew: 1
duration: 10s
routes:
  send-time:
    rate: 300
    payload: 512..2KB
    delay: 2s..8s
    shadow: { workers: 4, work: 1ms..5ms }
