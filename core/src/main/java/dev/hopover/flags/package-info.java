/** Each customer's stage on each route, kept in Togglz features. */
@NullMarked
package dev.hopover.flags;

import org.jspecify.annotations.NullMarked;
