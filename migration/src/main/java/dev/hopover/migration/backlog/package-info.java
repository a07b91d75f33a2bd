/** Counts backlogs in messages, where Pulsar counts entries, and says how sure each count is. */
@NullMarked
package dev.hopover.migration.backlog;

import org.jspecify.annotations.NullMarked;
