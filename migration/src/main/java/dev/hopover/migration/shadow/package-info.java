/** The job behind {@code hopover shadow}. */
@NullMarked
package dev.hopover.migration.shadow;

import org.jspecify.annotations.NullMarked;
