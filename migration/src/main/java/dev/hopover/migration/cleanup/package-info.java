/** Finds and removes what Hopover made and no longer needs. */
@NullMarked
package dev.hopover.migration.cleanup;

import org.jspecify.annotations.NullMarked;
