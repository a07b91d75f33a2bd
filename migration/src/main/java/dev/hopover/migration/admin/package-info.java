/** The brokers' admin APIs, with failures that name the address and the fix. */
@NullMarked
package dev.hopover.migration.admin;

import org.jspecify.annotations.NullMarked;
