package dev.hopover.evidence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.Lane;
import dev.hopover.evidence.ProcessEvent.Attached;
import dev.hopover.evidence.ProcessEvent.Detached;
import dev.hopover.evidence.ProcessEvent.Heartbeat;
import dev.hopover.evidence.ProcessEvent.Opened;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes one journal's blocks into a series of files, each readable alone. Not thread-safe. */
final class JournalFiles {
  private final Path directory;
  private final long id;
  private final Origin origin;
  private final long partBytes;
  private final int maxParts;
  private final Map<Lane, Attached> attached = new LinkedHashMap<>();
  private EventEncoder encoder = new EventEncoder();
  private @Nullable OutputStream out;
  private long written;
  private int part;
  private int nextBlock;

  JournalFiles(Path directory, long id, Origin origin, long partBytes, int maxParts) {
    this.directory = directory;
    this.id = id;
    this.origin = origin;
    this.partBytes = partBytes;
    this.maxParts = maxParts;
  }

  /** Writes one block. After a failure the same events can be written again, to a new file. */
  void write(List<Event> events, long now) throws IOException {
    try {
      OutputStream file = out == null || written >= partBytes ? startPart(now) : out;
      events.forEach(encoder::write);
      encoder.write(new Heartbeat(now));
      byte[] block = Block.frame(nextBlock, encoder.take());
      file.write(block);
      written += block.length;
      nextBlock++;
    } catch (IOException e) {
      close();
      throw e;
    }
    for (Event event : events) {
      if (event instanceof Attached attach) {
        attached.put(attach.lane(), attach);
      } else if (event instanceof Detached detach) {
        attached.remove(detach.lane());
      }
    }
  }

  void close() throws IOException {
    OutputStream file = out;
    out = null;
    if (file != null) {
      file.close();
    }
  }

  private OutputStream startPart(long now) throws IOException {
    close();
    // A file that got no block is written over, so that a full disk does not push out history.
    if (written > 0) {
      part++;
    }
    written = 0;
    Files.createDirectories(directory);
    Files.deleteIfExists(file(part - maxParts));
    // Not a channel: interrupting a thread in the middle of a write would close that.
    OutputStream file = new FileOutputStream(file(part).toFile());
    out = file;
    file.write(Block.MAGIC.getBytes(UTF_8));
    file.write(Block.FORMAT);
    encoder = new EventEncoder();
    encoder.write(new Opened(now, id, part, origin));
    attached.values().forEach(encoder::write);
    return file;
  }

  private Path file(int number) {
    return directory.resolve(
        String.format(Locale.ROOT, "%016x-%06d%s", id, number, Block.EXTENSION));
  }
}
