package dev.hopover.reports;

/** One threshold, and how the evidence stands to it. */
public record Gate(String name, String threshold, String observed, Verdict verdict) {

  /** How every refusal and reason is worded. */
  public static String objection(String name, String threshold, String observed) {
    return "gate '%s' needs %s, observed %s".formatted(name, threshold, observed);
  }

  @Override
  public String toString() {
    return objection(name, threshold, observed);
  }
}
