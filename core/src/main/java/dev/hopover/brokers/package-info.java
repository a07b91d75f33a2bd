/** What publishers, consumers and the operator's jobs all need to know of the brokers. */
@NullMarked
package dev.hopover.brokers;

import org.jspecify.annotations.NullMarked;
