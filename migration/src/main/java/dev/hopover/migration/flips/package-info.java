/** Changes of stage, and the gates in front of them. */
@NullMarked
package dev.hopover.migration.flips;

import org.jspecify.annotations.NullMarked;
