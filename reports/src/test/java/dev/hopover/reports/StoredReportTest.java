package dev.hopover.reports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hopover.reports.render.EarlierReport;
import dev.hopover.reports.render.Page;
import dev.hopover.reports.render.SideBySide;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A report.json as the first format wrote it. */
class StoredReportTest {
  @TempDir Path directory;

  @Test
  void canBeComparedWithAndANewerFormatIsRefused() throws IOException {
    Path file = directory.resolve("report.json");
    try (InputStream in = StoredReportTest.class.getResourceAsStream("format-1.report.json")) {
      Files.copy(in, file);
    }
    Story story = new Story(directory, route -> route);
    story.healthy("customer-0", 200);

    SideBySide both =
        Page.of(story.report(), story.config).beside(EarlierReport.read(file)).comparison();

    assertThat(both.rows())
        .map(row -> row.what() + ": " + row.earlier())
        .contains(
            "Verdict: FAIL",
            "Pulsar: confirmed: 20",
            "Pulsar: lost: 20",
            "RabbitMQ: delivered: 20");
    assertThat(both.changes())
        .map(row -> row.what() + " " + row.earlier() + " " + row.now())
        .containsExactly("customer-0 on email FAIL PASS");

    Files.writeString(
        file, Files.readString(file).replaceFirst("\"version\" ?: ?1", "\"version\":2"));
    assertThatThrownBy(() -> EarlierReport.read(file)).hasMessageContaining("version 2");
  }
}
