package dev.hopover.reports;

import static java.util.Objects.requireNonNull;

import dev.hopover.HopoverException;
import dev.hopover.StreamId;
import dev.hopover.UnreachableException;
import dev.hopover.evidence.Event;
import dev.hopover.evidence.EventDecoder;
import dev.hopover.evidence.EventEncoder;
import dev.hopover.evidence.MessageEvent;
import dev.hopover.evidence.ProcessEvent;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Regroups message events by stream and run of sequences, and the others by journal. Past a memory
 * budget they go to a temporary file, so that any amount of evidence can be read one message at a
 * time.
 */
final class Segments implements AutoCloseable {
  private static final int MESSAGES_PER_SEGMENT = 1 << 14;
  private static final int ENCODER_OVERHEAD_BYTES = 1024;
  private static final Comparator<Key> ORDER =
      Comparator.comparing((Key key) -> key.stream().route())
          .thenComparing(key -> key.stream().customer())
          .thenComparingLong(key -> key.stream().publisher())
          .thenComparingLong(Key::number);

  private final long memoryBudget;
  private final Map<Key, Segment> segments = new HashMap<>();
  private final Map<Long, Segment> processes = new TreeMap<>();
  private final List<Segment> inMemory = new ArrayList<>();
  private long memoryUsed;
  private @Nullable FileChannel spill;

  Segments(long memoryBudget) {
    this.memoryBudget = memoryBudget;
  }

  void add(MessageEvent event) {
    add(
        segments.computeIfAbsent(
            new Key(event.stream(), Math.floorDiv(event.sequence(), MESSAGES_PER_SEGMENT)),
            key -> new Segment()),
        event);
  }

  void add(long journal, ProcessEvent event) {
    add(processes.computeIfAbsent(journal, id -> new Segment()), event);
  }

  void forEachProcessEvent(BiConsumer<Long, ProcessEvent> sink) {
    processes.forEach(
        (journal, segment) -> read(segment, event -> sink.accept(journal, (ProcessEvent) event)));
  }

  private void add(Segment segment, Event event) {
    if (segment.encoder == null) {
      segment.encoder = new EventEncoder();
      inMemory.add(segment);
      memoryUsed += ENCODER_OVERHEAD_BYTES;
    }
    int before = segment.encoder.size();
    segment.encoder.write(event);
    memoryUsed += segment.encoder.size() - before;
    if (memoryUsed > memoryBudget) {
      spill();
    }
  }

  /** Gives each message's events, by route, customer, publisher and sequence. */
  void forEachHistory(Consumer<List<MessageEvent>> sink) {
    for (Key key : segments.keySet().stream().sorted(ORDER).toList()) {
      List<List<MessageEvent>> histories = new ArrayList<>();
      Consumer<Event> place =
          event -> {
            MessageEvent step = (MessageEvent) event;
            int index = Math.floorMod(step.sequence(), MESSAGES_PER_SEGMENT);
            while (histories.size() <= index) {
              histories.add(new ArrayList<>());
            }
            histories.get(index).add(step);
          };
      read(requireNonNull(segments.get(key)), place);
      histories.stream().filter(history -> !history.isEmpty()).forEach(sink);
    }
  }

  @Override
  public void close() {
    try {
      if (spill != null) {
        spill.close();
      }
    } catch (IOException e) {
      throw failed(e);
    }
  }

  private void read(Segment segment, Consumer<Event> sink) {
    segment.pieces.forEach(piece -> new EventDecoder().read(load(piece), sink));
    if (segment.encoder != null) {
      new EventDecoder().read(segment.encoder.peek(), sink);
    }
  }

  private void spill() {
    try {
      if (spill == null) {
        spill =
            FileChannel.open(
                Files.createTempFile("hopover", ".segments"),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
      }
      for (Segment segment : inMemory) {
        ByteBuffer bytes = ByteBuffer.wrap(requireNonNull(segment.encoder).take());
        segment.encoder = null;
        segment.pieces.add(new Piece(spill.position(), bytes.remaining()));
        while (bytes.hasRemaining()) {
          spill.write(bytes);
        }
      }
    } catch (IOException e) {
      throw failed(e);
    }
    inMemory.clear();
    memoryUsed = 0;
  }

  private ByteBuffer load(Piece piece) {
    ByteBuffer bytes = ByteBuffer.allocate(piece.length());
    try {
      while (bytes.hasRemaining()) {
        if (requireNonNull(spill).read(bytes, piece.offset() + bytes.position()) < 0) {
          throw new EOFException();
        }
      }
    } catch (IOException e) {
      throw failed(e);
    }
    return bytes.flip();
  }

  private static UnreachableException failed(IOException e) {
    return new UnreachableException(
        e,
        "cannot use a temporary file in %s (%s); it needs as much free space as the evidence takes",
        System.getProperty("java.io.tmpdir"),
        HopoverException.reason(e));
  }

  private record Key(StreamId stream, long number) {}

  private record Piece(long offset, int length) {}

  private static final class Segment {
    final List<Piece> pieces = new ArrayList<>(0);
    @Nullable EventEncoder encoder;
  }
}
