package dev.hopover.evidence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import dev.hopover.UnreachableException;
import dev.hopover.evidence.ProcessEvent.Gap;
import dev.hopover.evidence.ProcessEvent.Heartbeat;
import dev.hopover.evidence.ProcessEvent.Opened;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files of one journal, which may be incomplete, damaged or still growing. */
public record StoredJournal(long id, Origin origin, List<Part> parts) {

  /** A file, as long as it was when found. */
  public record Part(Path file, long bytes) {}

  /** The journals at any depth of the folder. Of two copies of a file, the longer one counts. */
  public static List<StoredJournal> findAll(Path directory) {
    if (Files.notExists(directory)) {
      return List.of();
    }
    Map<Long, Origin> origins = new TreeMap<>();
    Map<Long, NavigableMap<Integer, Part>> parts = new HashMap<>();
    try (Stream<Path> files = Files.walk(directory, FileVisitOption.FOLLOW_LINKS)) {
      // All lengths are taken first, so that growing journals are read up to the same moment.
      List<Part> found =
          files
              .filter(
                  path -> path.toString().endsWith(Block.EXTENSION) && Files.isRegularFile(path))
              .map(file -> new Part(file, file.toFile().length()))
              .toList();
      for (Part part : found) {
        Opened opened = opening(part.file());
        if (opened != null) {
          origins.put(opened.journal(), opened.origin());
          parts
              .computeIfAbsent(opened.journal(), id -> new TreeMap<>())
              .merge(
                  opened.part(), part, (one, other) -> one.bytes() >= other.bytes() ? one : other);
        }
      }
    } catch (IOException | UncheckedIOException e) {
      throw unreadable(directory, e);
    }
    return origins.entrySet().stream()
        .map(
            entry ->
                new StoredJournal(
                    entry.getKey(),
                    entry.getValue(),
                    List.copyOf(requireNonNull(parts.get(entry.getKey())).values())))
        .toList();
  }

  /**
   * Gives the events in order, with a {@link Gap} wherever blocks are missing before later ones.
   */
  public void read(Consumer<Event> sink) {
    Replay replay = new Replay(sink);
    for (Part part : parts) {
      try (InputStream in = open(part.file())) {
        long left = part.bytes() - Block.MAGIC.length() - 1;
        EventDecoder decoder = new EventDecoder();
        for (Block block = Block.read(in);
            block != null && block.bytes() <= left;
            block = Block.read(in)) {
          left -= block.bytes();
          replay.block(block, decoder);
        }
      } catch (IOException e) {
        throw unreadable(part.file(), e);
      }
    }
  }

  /** Its last file alone, which begins with what the process was doing by then. */
  public StoredJournal latest() {
    return new StoredJournal(id, origin, parts.subList(parts.size() - 1, parts.size()));
  }

  private static @Nullable Opened opening(Path file) throws IOException {
    try (InputStream in = open(file)) {
      Block first = Block.read(in);
      if (first == null) {
        return null;
      }
      List<Event> events = new ArrayList<>();
      new EventDecoder().read(first.records(), events::add);
      return !events.isEmpty() && events.get(0) instanceof Opened opened ? opened : null;
    }
  }

  /** Positioned at the first block. A file that was rotated away or is no journal has none. */
  private static InputStream open(Path file) throws IOException {
    InputStream in;
    try {
      in = new BufferedInputStream(Files.newInputStream(file), 1 << 16);
    } catch (NoSuchFileException e) {
      return InputStream.nullInputStream();
    }
    int format =
        Arrays.equals(in.readNBytes(Block.MAGIC.length()), Block.MAGIC.getBytes(UTF_8))
            ? in.read()
            : -1;
    if (format == Block.FORMAT) {
      return in;
    }
    in.close();
    if (format > Block.FORMAT) {
      throw new BadInputException(
          "%s has format %d, and this Hopover reads format %d; upgrade Hopover",
          file, format, Block.FORMAT);
    }
    return InputStream.nullInputStream();
  }

  private static UnreachableException unreadable(Path path, Exception cause) {
    return new UnreachableException(
        cause,
        "cannot read the evidence in %s (%s); check its permissions",
        path,
        HopoverException.reason(cause));
  }

  private static final class Replay {
    private final Consumer<Event> sink;
    private int expectedBlock;
    private long wholeUpTo;
    private boolean missing;

    Replay(Consumer<Event> sink) {
      this.sink = sink;
    }

    void block(Block block, EventDecoder decoder) {
      // A write that was reported as failed, and so repeated, may have got through after all.
      boolean repeated = block.number() < expectedBlock;
      missing = block.number() > expectedBlock;
      expectedBlock = Math.max(expectedBlock, block.number() + 1);
      decoder.read(block.records(), repeated ? event -> {} : this::pass);
    }

    private void pass(Event event) {
      if (event instanceof Heartbeat) {
        if (missing) {
          sink.accept(new Gap(event.at(), wholeUpTo));
        }
        wholeUpTo = event.at();
      }
      sink.accept(event);
    }
  }
}
