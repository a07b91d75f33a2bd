description: "Three subscribers on a topic exchange, each with its own bindings, and retries with a backoff."
customers: 10
duration: 10s
routes:
  events:
    rate: 300
    routing-keys: [order.created, order.paid.eu, user.created]
    rabbitmq: { exchange-type: topic }
    subscribers:
      billing: { bindings: "order.#" }
      welcome: { bindings: "*.created" }
      audit: { bindings: "#" }
    retry: { attempts: 5, backoff: 200ms }
    shadow: { workers: 4, work: 1ms, nack-rate: 2% }
