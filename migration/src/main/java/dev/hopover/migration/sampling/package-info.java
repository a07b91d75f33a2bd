/** Samples what the brokers hold, which is what tells a lost message from a late one. */
@NullMarked
package dev.hopover.migration.sampling;

import org.jspecify.annotations.NullMarked;
