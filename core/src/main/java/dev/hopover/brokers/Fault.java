package dev.hopover.brokers;

import dev.hopover.HopoverException;
import dev.hopover.evidence.Result;
import org.jspecify.annotations.Nullable;

/**
 * Why a copy was not confirmed.
 *
 * @param cause a few fixed words for the evidence, which must hold no secret
 * @param explanation the details and the fix, for the application
 * @param passing whether another attempt may do better
 */
public record Fault(
    Result result,
    String cause,
    String explanation,
    @Nullable Throwable exception,
    boolean passing) {
  /** The cause where the broker refuses this message, and would take others. */
  public static final String UNFIT = "too large or not allowed";

  public static Fault of(Result result, String cause, String explanation) {
    return new Fault(result, cause, explanation, null, false);
  }

  public static Fault of(Result result, String cause, Throwable exception) {
    String explanation =
        exception instanceof HopoverException
            ? exception.getMessage()
            : HopoverException.reason(exception);
    return new Fault(result, cause, String.valueOf(explanation), exception, false);
  }

  public Fault passingIf(boolean condition) {
    return new Fault(result, cause, explanation, exception, condition);
  }

  public Fault as(Result other) {
    return new Fault(other, cause, explanation, exception, false);
  }
}
