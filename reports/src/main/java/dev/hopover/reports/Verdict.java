package dev.hopover.reports;

/** From best to worst. */
public enum Verdict {
  PASS,
  INCONCLUSIVE,
  FAIL;

  Verdict orWorse(Verdict other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
