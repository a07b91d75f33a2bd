/** The settings in hopover.yaml, as records that can also be built in code. */
@NullMarked
package dev.hopover.config;

import org.jspecify.annotations.NullMarked;
