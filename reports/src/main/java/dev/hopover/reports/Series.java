package dev.hopover.reports;

import java.util.Arrays;

/** Figures over time, at fixed moments. Each is kept as its change from one moment to the next. */
final class Series {
  private final long[] times;
  private final long[] changes;

  Series(long[] times) {
    this.times = times;
    changes = new long[times.length + 1];
  }

  /** Adds the amount at each moment from the start up to, but not at, the end. */
  void add(long start, long end, long amount) {
    if (start < end) {
      changes[firstAtOrAfter(start)] += amount;
      changes[firstAtOrAfter(end)] -= amount;
    }
  }

  long[] values() {
    long[] values = Arrays.copyOf(changes, times.length);
    Arrays.parallelPrefix(values, Long::sum);
    return values;
  }

  private int firstAtOrAfter(long time) {
    int index = Arrays.binarySearch(times, time);
    return index >= 0 ? index : -index - 1;
  }
}
