package dev.hopover.evidence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.Stage;
import dev.hopover.StreamId;
import dev.hopover.evidence.MessageEvent.Attempted;
import dev.hopover.evidence.MessageEvent.Moved;
import dev.hopover.evidence.MessageEvent.Published;
import dev.hopover.evidence.MessageEvent.Received;
import dev.hopover.evidence.MessageEvent.Requeued;
import dev.hopover.evidence.MessageEvent.Settled;
import dev.hopover.evidence.ProcessEvent.Attached;
import dev.hopover.evidence.ProcessEvent.BrokerSeen;
import dev.hopover.evidence.ProcessEvent.Detached;
import dev.hopover.evidence.ProcessEvent.Ended;
import dev.hopover.evidence.ProcessEvent.FlagsSeen;
import dev.hopover.evidence.ProcessEvent.Gap;
import dev.hopover.evidence.ProcessEvent.Heartbeat;
import dev.hopover.evidence.ProcessEvent.Incident;
import dev.hopover.evidence.ProcessEvent.Opened;
import dev.hopover.evidence.ProcessEvent.Sample;
import dev.hopover.evidence.ProcessEvent.Tapped;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads what one {@link EventEncoder} wrote, in the order written. Not thread-safe. */
public final class EventDecoder {
  private static final RecordType[] TYPES = RecordType.values();
  private static final Stage[] STAGES = Stage.values();
  private static final Broker[] BROKERS = Broker.values();
  private static final Role[] ROLES = Role.values();
  private static final Origin[] ORIGINS = Origin.values();
  private static final Result[] RESULTS = Result.values();
  private static final Settlement[] SETTLEMENTS = Settlement.values();
  private static final Trouble[] TROUBLES = Trouble.values();

  private final List<String> words = new ArrayList<>();
  private final List<List<String>> lists = new ArrayList<>();
  private final List<StreamId> streams = new ArrayList<>();
  private final List<Lane> lanes = new ArrayList<>();
  private ByteBuffer in = ByteBuffer.allocate(0);
  private long at;
  private int end;

  /** Reads whole records up to the buffer's limit. The bytes have to be undamaged. */
  public void read(ByteBuffer records, Consumer<Event> sink) {
    in = records;
    while (in.hasRemaining()) {
      RecordType type = TYPES[in.get()];
      int length = count();
      end = in.position() + length;
      at += signed();
      sink.accept(fields(type));
      in.position(end);
    }
  }

  private Event fields(RecordType type) {
    return switch (type) {
      case OPENED -> new Opened(at, signed(), count(), ORIGINS[count()]);
      case HEARTBEAT -> new Heartbeat(at);
      case GAP -> new Gap(at, at + signed());
      case ENDED -> new Ended(at);
      case ATTACHED -> new Attached(at, lane(), lastFlag());
      case DETACHED -> new Detached(at, lane());
      case SAMPLE -> new Sample(at, at + signed(), lane(), signed(), holdings());
      case INCIDENT -> new Incident(at, BROKERS[count()], TROUBLES[count()], flag());
      case FLAGS_SEEN -> new FlagsSeen(at, text(), text());
      case BROKER_SEEN -> new BrokerSeen(at, BROKERS[count()], text(), settings());
      case TAPPED -> new Tapped(at, word(), signed(), number(), number());
      case PUBLISHED ->
          new Published(
              at,
              stream(),
              number(),
              at + signed(),
              flag(),
              STAGES[count()],
              list(),
              signed(),
              signed(),
              text(),
              lastFlag());
      case ATTEMPTED ->
          new Attempted(
              at,
              stream(),
              number(),
              BROKERS[count()],
              count(),
              RESULTS[count()],
              word(),
              list(),
              position(),
              lastFlag());
      case RECEIVED -> new Received(at, stream(), number(), lane(), count(), flag(), lastFlag());
      case REQUEUED ->
          new Requeued(at, stream(), number(), lane(), count(), at + signed(), word(), position());
      case MOVED ->
          new Moved(
              at,
              stream(),
              number(),
              lane(),
              flag(),
              BROKERS[count()],
              at + signed(),
              at + signed(),
              word(),
              position());
      case SETTLED -> new Settled(at, stream(), number(), lane(), SETTLEMENTS[count()]);
    };
  }

  /** A record's last fields may be left off. */
  private boolean hasMore() {
    return in.position() < end;
  }

  private Map<String, String> settings() {
    Map<String, String> settings = new LinkedHashMap<>();
    list().forEach(key -> settings.put(key, text()));
    return settings;
  }

  private List<Holding> holdings() {
    List<Holding> holdings = several(this::holding);
    return hasMore() ? holdings.stream().map(this::withDetails).toList() : holdings;
  }

  private Holding holding() {
    return new Holding(
        word(),
        number(),
        number(),
        number(),
        cursor(),
        list().stream().map(name -> new Holding.Taker(name, 0)).toList());
  }

  private Holding withDetails(Holding holding) {
    Holding.Cursor cursor = holding.cursor();
    return new Holding(
        holding.destination(),
        holding.backlog(),
        holding.delayed(),
        holding.taken(),
        cursor == null ? null : new Holding.Cursor(cursor.acked(), cursor.openLedger(), position()),
        holding.consumers().stream()
            .map(consumer -> new Holding.Taker(consumer.name(), number()))
            .toList());
  }

  private Holding.@Nullable Cursor cursor() {
    Position acked = position();
    return acked == null ? null : new Holding.Cursor(acked, signed(), null);
  }

  private @Nullable Position position() {
    return flag() ? new Position(signed(), signed()) : null;
  }

  private StreamId stream() {
    int known = count();
    return known > 0
        ? streams.get(known - 1)
        : added(streams, new StreamId(signed(), word(), text()));
  }

  private Lane lane() {
    int known = count();
    return known > 0
        ? lanes.get(known - 1)
        : added(lanes, new Lane(word(), word(), BROKERS[count()], ROLES[count()]));
  }

  private List<String> list() {
    int known = count();
    return known > 0 ? lists.get(known - 1) : added(lists, several(this::word));
  }

  private String word() {
    int known = count();
    return known > 0 ? words.get(known - 1) : added(words, text());
  }

  private static <T> T added(List<T> table, T value) {
    table.add(value);
    return value;
  }

  private <T> List<T> several(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    for (int left = count(); left > 0; left--) {
      items.add(item.get());
    }
    return List.copyOf(items);
  }

  private String text() {
    int length = count();
    if (length == 0) {
      return "";
    }
    byte[] content = new byte[length];
    in.get(content);
    return new String(content, UTF_8);
  }

  private boolean flag() {
    return number() != 0;
  }

  private boolean lastFlag() {
    return hasMore() && flag();
  }

  private int count() {
    return (int) number();
  }

  private long signed() {
    long folded = number();
    return (folded >>> 1) ^ -(folded & 1);
  }

  private long number() {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = in.get();
      value |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return value;
      }
    }
  }
}
