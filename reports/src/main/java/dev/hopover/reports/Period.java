package dev.hopover.reports;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** A stretch of time, with both ends. */
record Period(long from, long to) {
  /** Joins those that touch, in order of time. */
  static List<Period> merged(Collection<Period> periods) {
    List<Period> merged = new ArrayList<>();
    for (Period next : periods.stream().sorted(Comparator.comparingLong(Period::from)).toList()) {
      int last = merged.size() - 1;
      if (last >= 0 && next.from <= merged.get(last).to) {
        merged.set(last, merged.get(last).spanning(next));
      } else {
        merged.add(next);
      }
    }
    return merged;
  }

  boolean touches(long start, long end) {
    return from <= end && start <= to;
  }

  Period spanning(Period other) {
    return new Period(Math.min(from, other.from), Math.max(to, other.to));
  }

  long length() {
    return to - from;
  }
}
