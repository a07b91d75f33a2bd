package dev.hopover.reports;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.hopover.evidence.Result;
import dev.hopover.evidence.Settlement;
import dev.hopover.reports.render.ReportFiles;
import dev.hopover.reports.render.TextReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RenderingTest {
  private static final String HOSTILE = "</script><img src=x>\u001b[2J名前";

  @TempDir Path directory;

  @Test
  void jsonHasTheDocumentedShape() throws IOException {
    ReportFiles.write(report(), directory);
    JsonNode json = new ObjectMapper().readTree(directory.resolve("report.json").toFile());

    assertThat(json.get("version").asInt()).isEqualTo(1);
    assertThat(json.get("verdict").asText()).isEqualTo("PASS");
    assertThat(json.at("/customers/0/customer").asText()).isEqualTo(HOSTILE);
    assertThat(json.at("/customers/0/stage").asText()).isEqualTo("shadow");
    for (String counts :
        List.of(
            "/totals/rabbitmq", "/totals/pulsar", "/customers/0/rabbitmq", "/customers/0/pulsar")) {
      assertThat(json.at(counts).get("delivered").asLong()).isEqualTo(100);
      assertThat(
              "confirmed failed unknown shed deadLettered moved expired pending overdue lost unverified redelivered duplicates corrupt early outOfOrder unexpected lagMillis/p50 lagMillis/p99 lagMillis/p999 lagMillis/max"
                  .split(" "))
          .allMatch(key -> json.at(counts + "/" + key).isNumber());
    }
  }

  @Test
  void aCustomersNameStaysTextAndThePageFetchesNothing() throws IOException {
    Report report = report();
    String page = Files.readString(ReportFiles.write(report, directory));

    assertThat(page)
        .contains("&lt;/script&gt;&lt;img src=x&gt;\\u001b[2J名前")
        .doesNotContain("<img")
        .doesNotContainPattern("(src|href)=\"(?!data:)");
    assertThat(TextReport.render(report))
        .contains("<img src=x>\\u001b[2J名前")
        .doesNotContain("\u001b");
  }

  @Test
  void anEmptyReportSaysWhatToDo() throws IOException {
    Report empty = new Story(directory, route -> route).report();

    assertThat(Files.readString(ReportFiles.write(empty, directory)))
        .contains("INCONCLUSIVE", "hopover shadow");
  }

  private Report report() {
    Story story = new Story(directory, route -> route);
    story.healthy(HOSTILE, 100);
    story.handle(
        story.publish(HOSTILE, Duration.ZERO, 0, Result.SHED), Story.RABBITMQ, Settlement.NACK);
    story.sampleEmpty(Story.PULSAR, HOSTILE);
    return story.report();
  }
}
