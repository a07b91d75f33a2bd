description: "A Pulsar consumer hangs with due messages waiting, beside a backlog that is merely not due."
customers: 2
duration: 8s
wait: 1s
routes:
  email:
    rate: 200
    gates: { p99-lag: 2s }
  reminders:
    rate: 50
    delay: 1h
    gates: { p99-lag: 2s }
events:
  - { at: 2s, stall: email }
healthy:
  events: []
