package dev.hopover.migration.flips;

import dev.hopover.BadInputException;
import dev.hopover.Customers;
import dev.hopover.HopoverException;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** A list of customers, one on each line, as an editor, a spreadsheet or a query saves it. */
public final class CustomerFile {
  private static final int MAX_BYTES = 64 << 20;

  private static final Pattern HEADING =
      Pattern.compile("(?i)\"?((customer|tenant|account|client)s?([ _-]?(id|name)s?)?|id|name)\"?");

  private CustomerFile() {}

  /** A dash stands for standard input. */
  public static List<String> read(Path file) {
    List<String> lines;
    try (InputStream in = file.toString().equals("-") ? System.in : Files.newInputStream(file)) {
      byte[] content = in.readNBytes(MAX_BYTES + 1);
      if (content.length > MAX_BYTES) {
        throw new BadInputException("%s is over the limit of 64 MiB; split it", file);
      }
      lines =
          new BufferedReader(new UnicodeReader(new ByteArrayInputStream(content)))
              .lines()
              .map(StringUtils::strip)
              .collect(Collectors.toCollection(ArrayList::new));
    } catch (IOException | UncheckedIOException e) {
      throw new BadInputException(
          "cannot read %s (%s); check the path, and save it as UTF-8",
          file, HopoverException.reason(e));
    }
    lines.stream()
        .filter(line -> !line.isEmpty())
        .findFirst()
        .filter(HEADING.asMatchPredicate())
        .ifPresent(heading -> lines.set(lines.indexOf(heading), ""));
    List<String> filled = lines.stream().filter(line -> !line.isEmpty()).toList();
    if (filled.isEmpty()) {
      throw new BadInputException("%s names no customer; put one on each line", file);
    }
    if (filled.size() > 1
        && filled.stream()
            .allMatch(line -> line.replaceAll("\"[^\"]*\"", "").matches(".*[,;\t].*"))) {
      throw new BadInputException(
          "%s:%d: the file has several columns; keep only the customers', or put each name in double quotes",
          file, lines.indexOf(filled.get(0)) + 1);
    }
    return IntStream.range(0, lines.size())
        .filter(i -> !lines.get(i).isEmpty())
        .mapToObj(i -> customer(lines.get(i), file, i + 1))
        .toList();
  }

  private static String customer(String line, Path file, int number) {
    try {
      if (line.indexOf('\0') >= 0) {
        throw new BadInputException("it is not text; save it as UTF-8");
      }
      return Customers.check(
          line.matches("\".*\"")
              ? line.substring(1, line.length() - 1).replace("\"\"", "\"")
              : line);
    } catch (BadInputException e) {
      throw new BadInputException("%s:%d: %s", file, number, e.getMessage());
    }
  }
}
