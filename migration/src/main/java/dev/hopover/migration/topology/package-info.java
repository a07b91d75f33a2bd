/** What a RabbitMQ virtual host holds, and where its messages go. */
@NullMarked
package dev.hopover.migration.topology;

import org.jspecify.annotations.NullMarked;
