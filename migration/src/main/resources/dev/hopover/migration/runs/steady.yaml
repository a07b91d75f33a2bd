description: "An even, undelayed load with no simulated work: the brokers' own lag and throughput."
customers: 10
duration: 10s
routes:
  steady: { rate: 1000, payload: 256 }
