/** One consumer engine for both brokers, and the handlers that run on it. */
@NullMarked
package dev.hopover.consumer;

import org.jspecify.annotations.NullMarked;
