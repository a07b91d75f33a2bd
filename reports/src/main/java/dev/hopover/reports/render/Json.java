package dev.hopover.reports.render;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.UncheckedIOException;

/** The one way that results become JSON. */
public final class Json {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private Json() {}

  public static String of(Object result) {
    return write(MAPPER.writerWithDefaultPrettyPrinter(), result);
  }

  static String compact(Object result) {
    return write(MAPPER.writer(), result);
  }

  private static String write(ObjectWriter writer, Object result) {
    try {
      return writer.writeValueAsString(result);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
