package dev.hopover.reports.render;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import dev.hopover.reports.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A report.json to compare with. */
public record EarlierReport(JsonNode json) {
  /** Takes the file, or the folder that has it. */
  public static EarlierReport read(Path path) {
    Path file = Files.isDirectory(path) ? path.resolve("report.json") : path;
    JsonNode json;
    try {
      json = new ObjectMapper().readTree(file.toFile());
    } catch (JsonProcessingException e) {
      throw new BadInputException("%s is not JSON; name a report.json", file);
    } catch (IOException e) {
      throw new BadInputException(
          "cannot read %s (%s); check the path", file, HopoverException.reason(e));
    }
    if (json.path("version").asInt() > Report.VERSION) {
      throw new BadInputException(
          "%s has version %s, and this Hopover reads version %d; upgrade Hopover",
          file, json.get("version"), Report.VERSION);
    }
    if (!json.at("/totals/pulsar").isObject() || !json.path("customers").isArray()) {
      throw new BadInputException("%s is not a Hopover report; name a report.json", file);
    }
    return new EarlierReport(json);
  }
}
