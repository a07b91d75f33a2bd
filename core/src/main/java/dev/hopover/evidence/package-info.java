/**
 * Append-only journals of what each process did and saw. The format is in docs/formats.md; it
 * stores enums by their ordinals, so new constants go last.
 */
@NullMarked
package dev.hopover.evidence;

import org.jspecify.annotations.NullMarked;
