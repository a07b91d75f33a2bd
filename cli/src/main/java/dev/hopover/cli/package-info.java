/** The hopover command. Each subcommand parses, calls one job and prints. */
@NullMarked
package dev.hopover.cli;

import org.jspecify.annotations.NullMarked;
