/** The words that every module shares. */
@NullMarked
package dev.hopover;

import org.jspecify.annotations.NullMarked;
