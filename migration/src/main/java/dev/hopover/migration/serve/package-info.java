/** The live report, and figures for Prometheus. */
@NullMarked
package dev.hopover.migration.serve;

import org.jspecify.annotations.NullMarked;
