/** Gathers a fleet's shipped journals. */
@NullMarked
package dev.hopover.migration.collect;

import org.jspecify.annotations.NullMarked;
