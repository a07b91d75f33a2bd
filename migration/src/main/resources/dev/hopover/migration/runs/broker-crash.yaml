description: "Each broker is killed and restarted under load."
sandbox: {}
customers: 5
duration: 20s
routes:
  email:
    rate: 500
events:
  - { at: 3s, crash: pulsar }
  - { at: 5s, crash: rabbitmq }
healthy:
  events: []
