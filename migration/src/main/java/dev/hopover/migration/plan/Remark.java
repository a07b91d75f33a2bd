package dev.hopover.migration.plan;

import com.google.errorprone.annotations.FormatMethod;
import dev.hopover.Words;
import java.util.Collection;
import java.util.Locale;

/** One thing to say of a queue. It names no customer, so that a family's queues share it. */
record Remark(Fit fit, String text) {
  @FormatMethod
  static Remark direct(String format, Object... arguments) {
    return new Remark(Fit.DIRECT, String.format(Locale.ROOT, format, arguments));
  }

  @FormatMethod
  static Remark change(String format, Object... arguments) {
    return new Remark(Fit.WITH_CHANGE, String.format(Locale.ROOT, format, arguments));
  }

  @FormatMethod
  static Remark none(String format, Object... arguments) {
    return new Remark(Fit.NO_EQUIVALENT, String.format(Locale.ROOT, format, arguments));
  }

  /** Like "'a', 'b', 'c' and 7 more". */
  static String some(Collection<String> names) {
    return Words.some(names, 3);
  }
}
