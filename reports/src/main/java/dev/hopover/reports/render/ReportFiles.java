package dev.hopover.reports.render;

import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import dev.hopover.reports.Timeline;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.HistogramLogWriter;

/** Writes report.html, report.json and report.hlog. */
public final class ReportFiles {
  /** The log gives each interval's longest time in milliseconds. */
  private static final double MICROS_PER_MILLI = 1000;

  private ReportFiles() {}

  /** Returns the page's path. */
  public static Path write(Page page, Path directory) {
    Path html = directory.resolve("report.html").toAbsolutePath().normalize();
    try {
      Files.createDirectories(directory);
      Files.writeString(directory.resolve("report.json"), Json.of(page.report()) + "\n");
      Files.write(directory.resolve("report.hlog"), histogramLog(page.report().timeline()));
      Files.writeString(html, HtmlReport.render(page));
    } catch (IOException e) {
      throw new BadInputException(
          "cannot write the report into %s (%s); choose another --out",
          directory, HopoverException.reason(e));
    }
    return html;
  }

  private static byte[] histogramLog(Timeline timeline) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    HistogramLogWriter log = new HistogramLogWriter(bytes);
    log.outputLogFormatVersion();
    log.outputComment("Values are microseconds.");
    log.outputStartTime(timeline.startMillis());
    log.outputBaseTime(timeline.startMillis());
    log.outputLegend();
    for (Histogram interval : timeline.histograms()) {
      log.outputIntervalHistogram(
          (interval.getStartTimeStamp() - timeline.startMillis()) / 1000.0,
          (interval.getEndTimeStamp() - timeline.startMillis()) / 1000.0,
          interval,
          MICROS_PER_MILLI);
    }
    log.close();
    return bytes.toByteArray();
  }
}
