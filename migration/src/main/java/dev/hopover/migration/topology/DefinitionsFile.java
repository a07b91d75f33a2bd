package dev.hopover.migration.topology;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.IdentityHashMap;
import java.util.Objects;

/** A definitions export as JSON, with the line on which each of its objects begins. */
final class DefinitionsFile {
  private static final int MAX_BYTES = 256 << 20;
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxDocumentLength(MAX_BYTES)
                  .maxNestingDepth(100)
                  .build())
          .build();

  final JsonNode root;
  private final Path file;
  private final IdentityHashMap<JsonNode, Integer> lines = new IdentityHashMap<>();

  /** A dash stands for standard input. */
  DefinitionsFile(Path file) {
    this.file = file;
    try (InputStream in = file.toString().equals("-") ? System.in : Files.newInputStream(file);
        JsonParser parser = JSON.createParser(in)) {
      if (file.toFile().length() > MAX_BYTES) {
        throw new StreamConstraintsException("too long");
      }
      root =
          Objects.requireNonNullElse(
              new ObjectMapper().reader(notingLines(parser)).<JsonNode>readTree(parser),
              MissingNode.getInstance());
    } catch (StreamConstraintsException e) {
      throw new BadInputException(
          "%s is over the limit of 256 MiB or 100 levels; export one virtual host at a time", file);
    } catch (JsonProcessingException e) {
      // Not its message, which may quote a password's hash.
      throw new BadInputException(
          "%s:%d: not valid JSON in UTF-8, at column %d; export the definitions again",
          file, e.getLocation().getLineNr(), e.getLocation().getColumnNr());
    } catch (IOException e) {
      throw new BadInputException(
          "cannot read %s (%s); check the path", file, HopoverException.reason(e));
    }
  }

  String placeOf(JsonNode node) {
    return lines.containsKey(node) ? file + ":" + lines.get(node) : file.toString();
  }

  private JsonNodeFactory notingLines(JsonParser parser) {
    return new JsonNodeFactory() {
      private static final long serialVersionUID = 1L;

      @Override
      public ObjectNode objectNode() {
        ObjectNode node = super.objectNode();
        lines.put(node, parser.currentTokenLocation().getLineNr());
        return node;
      }
    };
  }
}
