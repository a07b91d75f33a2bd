package dev.hopover.migration.runs;

import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.Words;
import dev.hopover.brokers.Connections;
import dev.hopover.brokers.OwnQueues;
import dev.hopover.config.Config;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.migration.admin.RabbitManagement;
import dev.hopover.migration.flips.FlipOutcome;
import dev.hopover.migration.shadow.Shadowing;
import dev.hopover.publisher.DualPublisher;
import dev.hopover.reports.Comparison;
import dev.hopover.reports.Report;
import dev.hopover.reports.Selection;
import dev.hopover.reports.render.ReportFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One rehearsal, from checking the brokers to the report. */
public final class Run {
  private static final Logger LOG = LoggerFactory.getLogger(Run.class);
  private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(2);

  /** Copies that have not come this long after the last one, and after being due, are left. */
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** What happens to the copies once they are published. */
  public enum Ending {
    /** They are consumed, and the test destinations are removed. */
    REMOVE,
    /** They are consumed. */
    KEEP,
    /** They stay on the brokers. */
    PUBLISH_ONLY
  }

  /**
   * What a run leaves.
   *
   * @param heldBack customers whom a gate kept from a flip of the timeline
   */
  public record Outcome(
      Config config, Report report, Path page, List<FlipOutcome.Refusal> heldBack) {}

  private final Scenario scenario;
  private final Ending ending;
  private final Consumer<String> progress;
  private List<FlipOutcome.Refusal> heldBack = List.of();

  public Run(Scenario scenario, Ending ending, Consumer<String> progress) {
    this.scenario = scenario;
    this.ending = ending;
    this.progress = progress;
  }

  /** Runs on the brokers of a configuration, and on none of its routes, flags or evidence. */
  public Outcome on(Path configFile, Path directory) throws InterruptedException {
    Config brokers = Config.load(configFile);
    RabbitManagement rabbitmq = new RabbitManagement(brokers.rabbitmq());
    Config config;
    try (PulsarAdministration pulsar = new PulsarAdministration(brokers.pulsar())) {
      Connections.check(brokers);
      rabbitmq.consumers();
      pulsar.call(admin -> admin.clusters().getClustersAsync());
      config = RunFolder.create(directory, configFile, scenario);
      TestDestinations destinations = new TestDestinations(config, scenario, pulsar, rabbitmq);
      try {
        rehearse(config, pulsar, destinations);
      } finally {
        if (ending == Ending.REMOVE) {
          remove(config, destinations);
        }
      }
    }
    Report report = Comparison.report(config, Selection.ALL);
    return new Outcome(config, report, ReportFiles.write(report, directory), heldBack);
  }

  private void rehearse(Config config, PulsarAdministration pulsar, TestDestinations destinations)
      throws InterruptedException {
    try (DualPublisher publisher = DualPublisher.builder(config).open()) {
      progress.accept(
          "Creating test destinations for "
              + Words.number(scenario.customers().size())
              + " customers.");
      destinations.create(publisher);
      Load load = new Load(scenario, config, publisher);
      try (Shadowing consumers = new Shadowing(config, pulsar)) {
        Scenario.PlantedFault fault = scenario.fault();
        if (fault != null) {
          destinations.plant(fault, load);
          progress.accept(
              Words.printable(
                  "Planted a fault: removed %d messages of '%s' from Pulsar."
                      .formatted(fault.messages(), fault.customer())));
        }
        if (ending == Ending.PUBLISH_ONLY) {
          publish(config, load, () -> "");
          return;
        }
        consumers.rehearse(destinations::liveQueues);
        publish(config, load, () -> ", " + Words.number(consumers.acked()) + " copies acked");
        progress.accept("Waiting for the last copies.");
        Thread.sleep(Math.max(0, Duration.between(Instant.now(), load.lastDue()).toMillis()));
        consumers.awaitIdle(
            () ->
                consumers.acked() == load.copies() || consumers.quietFor().compareTo(PATIENCE) > 0);
      }
    }
  }

  private void publish(Config config, Load load, Supplier<String> consumed)
      throws InterruptedException {
    long start = System.nanoTime();
    long total = scenario.pace().messages();
    Runnable report =
        () ->
            progress.accept(
                "%4d s: %s%s messages published%s"
                    .formatted(
                        TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start),
                        Words.number(load.published()),
                        total == Scenario.Pace.UNLIMITED ? "" : " of " + Words.number(total),
                        consumed.get()));
    Timeline timeline = new Timeline(config, scenario.flips(), progress);
    Threads.Repeating ticker = Threads.repeat("progress", PROGRESS_INTERVAL, report);
    try (timeline;
        ticker) {
      load.run();
      load.awaitConfirms();
    }
    report.run();
    timeline.reportMissedFlips();
    heldBack = timeline.heldBack();
  }

  /** A failure here must cost neither the report nor the failure that ended the run. */
  private void remove(Config config, TestDestinations destinations) {
    progress.accept("Removing the test destinations.");
    try {
      destinations.remove();
    } catch (UnreachableException e) {
      LOG.warn(
          "The queues named {}* or the tenant {} are left behind: {}",
          OwnQueues.prefix(config.rehearsal()),
          RunFolder.tenant(config),
          e.getMessage());
    }
  }
}
