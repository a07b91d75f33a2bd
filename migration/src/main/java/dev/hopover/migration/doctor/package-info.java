/** Checks a configuration against the live brokers. */
@NullMarked
package dev.hopover.migration.doctor;

import org.jspecify.annotations.NullMarked;
