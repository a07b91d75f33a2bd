package dev.hopover.reports;

import static java.util.Objects.requireNonNullElseGet;

import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * A histogram for each step of a timeline. Together they do not fit a CPU's cache, and each
 * customer's messages sweep them all, so values are gathered before they are recorded.
 */
final class StepHistograms {
  private static final int GATHERED = 64;

  private final @Nullable Histogram[] histograms;
  private final long[] gathered;
  private final int[] counts;

  StepHistograms(int steps) {
    histograms = new Histogram[steps];
    gathered = new long[steps * GATHERED];
    counts = new int[steps];
  }

  void record(int step, long micros) {
    gathered[step * GATHERED + counts[step]++] = Math.max(0, micros);
    if (counts[step] == GATHERED) {
      flush(step);
    }
  }

  /** Null for a step without values. */
  @Nullable Histogram of(int step) {
    if (counts[step] > 0) {
      flush(step);
    }
    return histograms[step];
  }

  private void flush(int step) {
    Histogram histogram =
        requireNonNullElseGet(histograms[step], () -> new Histogram(Tally.DIGITS));
    for (int i = 0; i < counts[step]; i++) {
      histogram.recordValue(gathered[step * GATHERED + i]);
    }
    histograms[step] = histogram;
    counts[step] = 0;
  }
}
