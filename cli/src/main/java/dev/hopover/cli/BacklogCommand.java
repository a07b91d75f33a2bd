package dev.hopover.cli;

import dev.hopover.BadInputException;
import dev.hopover.UnreachableException;
import dev.hopover.Words;
import dev.hopover.config.Config;
import dev.hopover.config.Quantities;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.migration.backlog.BacklogReport;
import dev.hopover.migration.backlog.BacklogSurvey;
import dev.hopover.migration.backlog.BacklogText;
import dev.hopover.migration.backlog.Effort;
import dev.hopover.migration.backlog.MessageCount;
import dev.hopover.migration.backlog.Scope;
import dev.hopover.reports.Verdict;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "backlog",
    description = "Count the messages that wait on the routes, or on any Pulsar topics.",
    footer = "%nExample: hopover backlog --topic orders --subscription billing --max-messages 5000")
final class BacklogCommand extends Subcommand {
  private static final long MAX_READ_LIMIT = 10_000_000;

  /** A watch rests at least this many times as long as its last refresh took. */
  private static final int REST_FACTOR = 2;

  @Option(names = "--route", paramLabel = "R", description = "Only this route.")
  @Nullable String route;

  @Option(names = "--topic", paramLabel = "T", description = "This topic, with all its partitions.")
  @Nullable String topic;

  @Option(
      names = "--pattern",
      paramLabel = "P",
      description = "The topics that match, like 'tenant/namespace/orders-.*'.")
  @Nullable String pattern;

  @Option(names = "--namespace", paramLabel = "NS", description = "All topics of tenant/namespace.")
  @Nullable String namespace;

  @Option(names = "--subscription", paramLabel = "S", description = "Only this subscription.")
  @Nullable String subscription;

  @Option(
      names = "--max-messages",
      paramLabel = "N",
      description = "Exit with 1 if Pulsar's total is above N, and with 3 if it may be.")
  @Nullable Long maxMessages;

  @Option(names = "--watch", description = "Refresh until stopped, or above --max-messages.")
  boolean watch;

  @Option(
      names = "--interval",
      paramLabel = "D",
      description = "The shortest pause between refreshes (default: 5s).")
  Duration interval = Duration.ofSeconds(5);

  @Option(
      names = "--read-limit",
      paramLabel = "N",
      description = "The most entries to read for a subscription and partition (default: 200000).")
  String readLimit = Long.toString(Effort.DEFAULT.entries());

  @Option(
      names = "--time-limit",
      paramLabel = "D",
      description = "Read and scan nothing more after this long (default: 2m).")
  Duration timeLimit = Effort.DEFAULT.time();

  @Override
  public Integer call() throws InterruptedException {
    if (maxMessages != null && maxMessages < 0) {
      throw new BadInputException("--max-messages cannot be negative; give 0 or more");
    }
    Scope scope = scope();
    Effort effort = new Effort(Quantities.count(readLimit, 0, MAX_READ_LIMIT), timeLimit);
    Config config = config();
    try (PulsarAdministration pulsar = new PulsarAdministration(config.pulsar());
        BacklogSurvey survey = new BacklogSurvey(config, pulsar, effort)) {
      return watch ? watch(survey, scope) : Exit.of(show(survey, scope));
    }
  }

  /** Null stands for the routes. */
  private @Nullable Scope scope() {
    if (Stream.of(route, topic, pattern, namespace).filter(Objects::nonNull).count() > 1) {
      throw new BadInputException("give only one of --route, --topic, --pattern and --namespace");
    }
    if (topic != null) {
      return Scope.topic(topic);
    }
    if (pattern != null) {
      return Scope.pattern(pattern);
    }
    return namespace == null ? null : Scope.namespace(namespace);
  }

  private int watch(BacklogSurvey survey, @Nullable Scope scope) {
    try {
      for (boolean first = true; ; first = false) {
        long start = System.nanoTime();
        try {
          if (show(survey, scope) == Verdict.FAIL) {
            return Exit.FAILED;
          }
        } catch (UnreachableException e) {
          if (first) {
            throw e;
          }
          // A watch outlasts a broker's restart.
          progress("hopover: " + e.getMessage());
        }
        Duration took = Duration.ofNanos(System.nanoTime() - start);
        Thread.sleep(Math.max(interval.toMillis(), REST_FACTOR * took.toMillis()));
      }
    } catch (InterruptedException stopped) {
      return Exit.DONE;
    }
  }

  private Verdict show(BacklogSurvey survey, @Nullable Scope scope) throws InterruptedException {
    BacklogReport report =
        scope == null ? survey.ofRoutes(route, subscription) : survey.ofTopics(scope, subscription);
    print(
        report,
        () ->
            watch
                ? report.at() + "\n" + BacklogText.render(report) + "\n"
                : BacklogText.render(report));
    if (maxMessages == null) {
      return Verdict.PASS;
    }
    MessageCount total = report.total().count();
    Verdict verdict = total.against(maxMessages);
    if (verdict != Verdict.PASS) {
      progress(
          "The backlog is %s messages, which %s above the limit of %s."
              .formatted(
                  BacklogText.describe(total),
                  verdict == Verdict.FAIL ? "is" : "may be",
                  Words.number(maxMessages)));
    }
    return verdict;
  }
}
