package dev.hopover.cli;

import dev.hopover.migration.runs.DemoCheck;
import dev.hopover.migration.runs.Run;
import dev.hopover.migration.runs.Scenario;
import dev.hopover.sandbox.Sandbox;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description = "Start real brokers, migrate 50 customers, write a report and stop.",
    footer = "%nExample: hopover demo --out /tmp/demo")
final class DemoCommand extends Subcommand {
  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Gets the evidence and the report (default: ./hopover-demo).")
  Path out = Path.of("hopover-demo");

  @Override
  public Integer call() throws InterruptedException {
    Scenario scenario = Scenario.load("demo", Scenario.Overrides.NONE);
    Path brokers = out.resolve("demo-brokers.yaml");
    Run.Outcome outcome;
    progress("Starting RabbitMQ and Pulsar.");
    try (Sandbox sandbox = Sandbox.startTemporary()) {
      SandboxConfig.writeBrokers(brokers, sandbox.endpoints());
      // The brokers go with all that they hold, so the run need not clean up.
      outcome = new Run(scenario, Run.Ending.KEEP, this::progress).on(brokers, out);
    }
    DemoCheck check = DemoCheck.of(scenario, outcome);
    printReport(outcome.report(), outcome.page(), check.lines());
    return check.asExpected() ? Exit.DONE : Exit.FAILED;
  }
}
