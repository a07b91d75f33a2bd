/** Shadows an application that has not changed, through a queue that is bound as its own are. */
@NullMarked
package dev.hopover.migration.mirror;

import org.jspecify.annotations.NullMarked;
