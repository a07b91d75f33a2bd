/** The comparator and the gates: a pure function from evidence to a Report. */
@NullMarked
package dev.hopover.reports;

import org.jspecify.annotations.NullMarked;
