package dev.hopover.migration.flips;

import dev.hopover.Stage;
import dev.hopover.Words;
import dev.hopover.flags.Flip;
import java.util.List;

/** What changed, and what the gates held back. */
public record FlipOutcome(List<Flip> flips, List<Refusal> refusals) {

  /** Each reason names a gate, its threshold and the observed value. */
  public record Refusal(String customer, String route, Stage from, Stage to, List<String> reasons) {

    @Override
    public String toString() {
      return Words.printable(
          "%s stays in %s on %s: %s".formatted(customer, from, route, String.join("; ", reasons)));
    }
  }
}
