description: "A scheduled campaign expires all at once on RabbitMQ, which then blocks every publisher."
sandbox: { rabbitmq-memory: 210MB }
customers: 2
duration: 24s
routes:
  scheduled:
    payload: 3KB
    max-delay: 1m
    delay-queue: true
    gates: { p99-lag: 1m }
  single:
    rate: 100
events:
  - { at: 0s, send: 40000, route: scheduled, due: 16s }
healthy:
  duration: 36s
  events:
    - { at: 0s, send: 40000, route: scheduled, due: 16s..36s }
