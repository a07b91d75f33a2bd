/** How far a migration is, and what its flips have left behind. */
@NullMarked
package dev.hopover.migration.progress;

import org.jspecify.annotations.NullMarked;
