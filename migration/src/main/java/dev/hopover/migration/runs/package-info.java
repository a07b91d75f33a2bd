/** Rehearsals: synthetic traffic on test destinations, ending in a report. */
@NullMarked
package dev.hopover.migration.runs;

import org.jspecify.annotations.NullMarked;
