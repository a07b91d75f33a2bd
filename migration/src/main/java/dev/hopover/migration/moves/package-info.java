/** Drain and replay: storing live messages anew, where their customer now is. */
@NullMarked
package dev.hopover.migration.moves;

import org.jspecify.annotations.NullMarked;
