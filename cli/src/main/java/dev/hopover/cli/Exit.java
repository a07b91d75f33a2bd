package dev.hopover.cli;

import dev.hopover.reports.Verdict;

/** The exit codes. */
final class Exit {
  static final int DONE = 0;
  static final int FAILED = 1;
  static final int BAD_INPUT = 2;
  static final int INCONCLUSIVE = 3;
  static final int UNREACHABLE = 4;
  static final int INTERRUPTED = 130;

  private Exit() {}

  static int of(Verdict verdict) {
    return switch (verdict) {
      case PASS -> DONE;
      case FAIL -> FAILED;
      case INCONCLUSIVE -> INCONCLUSIVE;
    };
  }
}
