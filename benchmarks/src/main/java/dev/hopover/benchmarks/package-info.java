/** Hopover beside its peers, in turns on one machine. */
@NullMarked
package dev.hopover.benchmarks;

import org.jspecify.annotations.NullMarked;
