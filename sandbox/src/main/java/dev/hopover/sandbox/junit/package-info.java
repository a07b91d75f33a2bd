/** The sandbox for JUnit tests. */
@NullMarked
package dev.hopover.sandbox.junit;

import org.jspecify.annotations.NullMarked;
