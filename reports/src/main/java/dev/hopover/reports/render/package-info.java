/** A report as JSON, as a page and as text for a terminal. */
@NullMarked
package dev.hopover.reports.render;

import org.jspecify.annotations.NullMarked;
