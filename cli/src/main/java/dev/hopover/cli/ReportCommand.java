package dev.hopover.cli;

import dev.hopover.config.Config;
import dev.hopover.reports.Comparison;
import dev.hopover.reports.Report;
import dev.hopover.reports.Selection;
import dev.hopover.reports.render.ReportFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "report",
    description = "Compare the evidence, and write report.html and report.json.",
    footer = "%nExample: hopover report --since 2h --out reports/today")
final class ReportCommand extends Subcommand {
  @Option(names = "--out", paramLabel = "DIR", description = "Where the files go (default: here).")
  Path out = Path.of(".");

  @Option(
      names = "--since",
      paramLabel = "D",
      description =
          "Messages due this long before the evidence's last moment, or later (default: 24h).")
  Duration since = Selection.DEFAULT_WINDOW;

  @Option(names = "--customer", paramLabel = "C", description = "Only this customer.")
  @Nullable String customer;

  @Override
  public Integer call() {
    Config config = config();
    if (Files.notExists(config.evidence())) {
      progress("There is no evidence folder at " + config.evidence() + ".");
    }
    Report report = Comparison.report(config, new Selection(since, null, customer, null));
    printReport(report, ReportFiles.write(report, out), List.of());
    return Exit.of(report.verdict());
  }
}
