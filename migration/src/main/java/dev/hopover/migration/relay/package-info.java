/** Receives from one place, sends to another, and acks only after the confirm. */
@NullMarked
package dev.hopover.migration.relay;

import org.jspecify.annotations.NullMarked;
