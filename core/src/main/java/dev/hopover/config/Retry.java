package dev.hopover.config;

import dev.hopover.BadInputException;
import java.time.Duration;

/**
 * What follows a failed handling: further attempts after growing pauses, then the dead-letter
 * destination.
 *
 * @param attempts how often a message is handled at most, the first time included
 */
public record Retry(int attempts, Duration backoff, double multiplier, Duration maxBackoff) {

  /** The longest that a consumer puts a copy off. */
  public static final Duration LONGEST_PAUSE = Duration.ofDays(1);

  public static final Retry DEFAULT = new Retry(5, Duration.ofSeconds(1), 2, Duration.ofHours(1));

  static final Retry NEVER = new Retry(1, Duration.ZERO, 1, Duration.ZERO);

  public Retry {
    if (attempts < 1 || !(multiplier >= 1)) {
      throw new BadInputException("attempts and multiplier are at least 1");
    }
    if (backoff.isNegative()
        || backoff.compareTo(maxBackoff) > 0
        || maxBackoff.compareTo(LONGEST_PAUSE) > 0) {
      throw new BadInputException("backoff is at most max-backoff, and that is at most a day");
    }
  }

  /** The pause after the attempt, which counts from 1. */
  public Duration pauseAfter(int attempt) {
    double nanos = backoff.toNanos() * Math.pow(multiplier, attempt - 1);
    return Duration.ofNanos(Math.min((long) nanos, maxBackoff.toNanos()));
  }
}
