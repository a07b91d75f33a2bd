package dev.hopover.cli;

import dev.hopover.BadInputException;
import dev.hopover.config.Quantities;
import dev.hopover.migration.runs.Run;
import dev.hopover.migration.runs.Scenario;
import dev.hopover.migration.runs.ScenarioFile;
import dev.hopover.reports.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    description = "Rehearse with synthetic traffic on test destinations, and write a report.",
    footer = "%nExample: hopover run steady --out runs/first --customers 20 --rate 2000")
final class RunCommand extends Subcommand {
  @Parameters(
      paramLabel = "SCENARIO",
      description = "steady, blast, send-time, triggered, demo, or a YAML file.")
  String scenario = "";

  @Option(
      names = "--out",
      required = true,
      paramLabel = "DIR",
      description = "Gets the run's configuration, flags, evidence and report.")
  Path out = Path.of("");

  @Option(names = "--customers", paramLabel = "N", description = "How many customers send.")
  @Nullable String customers;

  @Option(names = "--messages", paramLabel = "N", description = "How many messages in all.")
  @Nullable String messages;

  @Option(names = "--rate", paramLabel = "N|max", description = "Messages a second in all.")
  @Nullable String rate;

  @Option(names = "--duration", paramLabel = "D", description = "How long to publish, like 30s.")
  @Nullable Duration duration;

  @Option(
      names = "--publish-only",
      description = "Start no consumer, and leave the messages on the brokers.")
  boolean publishOnly;

  @Option(names = "--keep", description = "Keep the test destinations.")
  boolean keep;

  @Override
  public Integer call() throws InterruptedException {
    Scenario.Overrides overrides =
        new Scenario.Overrides(
            customers == null
                ? null
                : (int) count("--customers", customers, ScenarioFile.MAX_CUSTOMERS),
            messages == null ? null : count("--messages", messages, ScenarioFile.MAX_MESSAGES),
            rate == null
                ? null
                : rate.equalsIgnoreCase("max")
                    ? Double.POSITIVE_INFINITY
                    : (double) count("--rate", rate, ScenarioFile.MAX_RATE),
            duration);
    Run.Ending ending =
        publishOnly ? Run.Ending.PUBLISH_ONLY : keep ? Run.Ending.KEEP : Run.Ending.REMOVE;
    Run.Outcome outcome =
        new Run(Scenario.load(scenario, overrides), ending, this::progress)
            .on(existingConfigFile(), out);
    printReport(
        outcome.report(),
        outcome.page(),
        outcome.heldBack().stream().map(refusal -> "Held back: " + refusal).toList());
    // Without consumers there can be no PASS, so publishing it all is the job done.
    return publishOnly && outcome.report().verdict() != Verdict.FAIL
        ? Exit.DONE
        : Exit.of(outcome.report().verdict());
  }

  private static long count(String option, String text, long max) {
    try {
      return Quantities.count(text, 1, max);
    } catch (BadInputException e) {
      throw new BadInputException("%s: %s", option, e.getMessage());
    }
  }
}
