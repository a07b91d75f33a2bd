package dev.hopover.migration.backlog;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.hopover.reports.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * A number of messages, with the range that the true number is proven to lie in. The accuracy
 * follows from the range, so no sum can carry a wrong label.
 *
 * @param atMost null if nothing bounds it
 */
@JsonPropertyOrder({"messages", "accuracy"})
public record MessageCount(long messages, long atLeast, @Nullable Long atMost) {
  static final MessageCount ZERO = between(0, 0);

  static MessageCount between(long atLeast, long atMost) {
    return new MessageCount(atMost, atLeast, atMost);
  }

  @JsonProperty
  public Accuracy accuracy() {
    if (atMost != null && messages == atMost) {
      return atLeast == messages ? Accuracy.EXACT : Accuracy.UPPER_BOUND;
    }
    return atLeast == messages ? Accuracy.LOWER_BOUND : Accuracy.ESTIMATE;
  }

  /** Whether the true number is within the limit. */
  public Verdict against(long limit) {
    if (atLeast > limit) {
      return Verdict.FAIL;
    }
    return atMost != null && atMost <= limit ? Verdict.PASS : Verdict.INCONCLUSIVE;
  }

  public MessageCount plus(MessageCount other) {
    return new MessageCount(
        messages + other.messages,
        atLeast + other.atLeast,
        atMost == null || other.atMost == null ? null : atMost + other.atMost);
  }

  /** A guess at a part of these messages, which may be anything from none to all of them. */
  MessageCount part(double share) {
    return new MessageCount(Math.round(messages * share), 0, atMost);
  }
}
