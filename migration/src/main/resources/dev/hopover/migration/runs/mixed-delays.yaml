description: "Short delays wait behind long ones in a RabbitMQ delay queue, while Pulsar is a little early."
customers: 2
duration: 3s
routes:
  reminders:
    rate: 100
    delay: 500ms..6s
    delay-queue: true
healthy:
  routes: { reminders: { delay-queue: false } }
