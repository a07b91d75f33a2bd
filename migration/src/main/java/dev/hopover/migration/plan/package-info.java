/** Turns a RabbitMQ topology into routes, and accounts for every queue. */
@NullMarked
package dev.hopover.migration.plan;

import org.jspecify.annotations.NullMarked;
