/** Real RabbitMQ and Pulsar brokers as child processes on loopback. Start at {@link Sandbox}. */
@NullMarked
package dev.hopover.sandbox;

import org.jspecify.annotations.NullMarked;
