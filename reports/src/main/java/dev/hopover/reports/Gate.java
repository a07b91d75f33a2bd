package dev.hopover.reports;

import org.jspecify.annotations.Nullable;

/**
 * One threshold, and how the evidence stands to it.
 *
 * @param subscriber null if it is on the whole route
 */
public record Gate(
    String name, @Nullable String subscriber, String threshold, String observed, Verdict verdict) {
  /** How every refusal and reason is worded. */
  public static String objection(String name, String threshold, String observed) {
    return new Gate(name, null, threshold, observed, Verdict.FAIL).toString();
  }

  @Override
  public String toString() {
    return "gate '%s'%s needs %s, observed %s"
        .formatted(name, subscriber == null ? "" : " for " + subscriber, threshold, observed);
  }
}
