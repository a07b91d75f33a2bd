package dev.hopover.reports.render;

import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import dev.hopover.reports.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes report.json and report.html. */
public final class ReportFiles {
  private ReportFiles() {}

  /** Returns the page's path. */
  public static Path write(Report report, Path directory) {
    Path page = directory.resolve("report.html").toAbsolutePath().normalize();
    try {
      Files.createDirectories(directory);
      Files.writeString(directory.resolve("report.json"), Json.of(report) + "\n");
      Files.writeString(page, HtmlReport.render(report));
    } catch (IOException e) {
      throw new BadInputException(
          "cannot write the report into %s (%s); choose another --out",
          directory, HopoverException.reason(e));
    }
    return page;
  }
}
