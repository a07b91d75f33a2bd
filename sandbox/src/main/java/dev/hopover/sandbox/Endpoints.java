package dev.hopover.sandbox;

/**
 * Where a sandbox's brokers listen, and which processes they are. Also the content of {@code
 * sandbox.json}.
 *
 * @param amqp RabbitMQ's URI, with credentials and virtual host
 * @param management RabbitMQ's management API, which takes the same credentials
 * @param pulsar Pulsar's service URL
 * @param admin Pulsar's admin API
 * @param rabbitmqPid the Erlang VM itself, so a signal sent to it hits the broker
 * @param pulsarPid the broker's JVM itself
 */
public record Endpoints(
    String amqp,
    String management,
    String pulsar,
    String admin,
    long rabbitmqPid,
    long pulsarPid) {}
