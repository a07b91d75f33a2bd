package dev.hopover.reports;

import dev.hopover.BadInputException;
import dev.hopover.Broker;
import dev.hopover.Stamp;
import dev.hopover.config.Config;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds single messages, as the report classifies them. */
public final class Trace {
  /** An application may give many messages one id. */
  private static final int MAX_HISTORIES = 100;

  private Trace() {}

  /**
   * Some of the messages that match.
   *
   * @param total how many match
   */
  public record Found<T>(long total, List<T> messages) {}

  /** Takes a message id, a whole stamp or the application's id, of a message of any age. */
  public static Found<History> byId(Config config, String id) {
    try (Evidence evidence = Evidence.read(config, null)) {
      return byId(evidence, id);
    }
  }

  public static Found<History> byId(Evidence evidence, String id) {
    Stamp stamp = Stamp.parse(id);
    String messageId = stamp == null ? id : stamp.messageId();
    Predicate<Fate> isNamed =
        fate ->
            (fate.published() != null
                    && !id.isEmpty()
                    && fate.published().applicationId().equals(id))
                || (messageId.endsWith(fate.stream().customer())
                    && messageId.equals(fate.stream().messageId(fate.sequence())));
    return search(
        evidence,
        Selection.ALL,
        MAX_HISTORIES,
        History::of,
        () -> (fate, ledger) -> isNamed.test(fate));
  }

  /** The ids of the messages that add to one of the report's counts, on any of the brokers. */
  public static Found<String> byOutcome(
      Config config, Selection selection, Count outcome, Set<Broker> brokers, int limit) {
    try (Evidence evidence = Evidence.read(config, selection.route())) {
      return search(
          evidence,
          selection,
          limit,
          fate -> fate.stream().messageId(fate.sequence()),
          () -> new Adds(outcome, brokers));
    }
  }

  private static <T> Found<T> search(
      Evidence evidence,
      Selection selection,
      int limit,
      Function<Fate, T> shown,
      Supplier<BiPredicate<Fate, @Nullable Ledger>> tests) {
    List<T> found = new ArrayList<>();
    AtomicLong total = new AtomicLong();
    Report report =
        Comparison.report(
            evidence,
            selection,
            () -> {
              found.clear();
              total.set(0);
              BiPredicate<Fate, @Nullable Ledger> matches = tests.get();
              return (fate, ledger) -> {
                if (matches.test(fate, ledger) && total.incrementAndGet() <= limit) {
                  found.add(shown.apply(fate));
                }
              };
            });
    if (found.isEmpty() && report.customers().isEmpty()) {
      // An empty list would read as "nothing was lost".
      throw new BadInputException(
          "the evidence in %s has no messages%s in the window; check the names, and that the journals are there",
          evidence.config.evidence(),
          selection.customer() == null ? "" : " of '" + selection.customer() + "'");
    }
    return new Found<>(total.get(), found);
  }

  /** Whether a message raised its ledger's count, so that a list cannot differ from the report. */
  private static final class Adds implements BiPredicate<Fate, @Nullable Ledger> {
    private final Count count;
    private final Set<Broker> brokers;
    private @Nullable Ledger last;
    private long counted;

    Adds(Count count, Set<Broker> brokers) {
      this.count = count;
      this.brokers = brokers;
    }

    @Override
    public boolean test(Fate fate, @Nullable Ledger ledger) {
      if (ledger == null) {
        return false;
      }
      long before = ledger.equals(last) ? counted : 0;
      last = ledger;
      counted = brokers.stream().mapToLong(broker -> ledger.tallies.count(broker, count)).sum();
      return counted > before;
    }
  }
}
