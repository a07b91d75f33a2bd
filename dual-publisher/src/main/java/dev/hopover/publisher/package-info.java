/** Publishes each message to the brokers that its customer's stage names: see DualPublisher. */
@NullMarked
package dev.hopover.publisher;

import org.jspecify.annotations.NullMarked;
