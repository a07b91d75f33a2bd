package dev.hopover.evidence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.Broker;
import dev.hopover.Lane;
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
import dev.hopover.evidence.ProcessEvent.FlagsSeen;
import dev.hopover.evidence.ProcessEvent.Gap;
import dev.hopover.evidence.ProcessEvent.Heartbeat;
import dev.hopover.evidence.ProcessEvent.Incident;
import dev.hopover.evidence.ProcessEvent.Opened;
import dev.hopover.evidence.ProcessEvent.Sample;
import dev.hopover.evidence.ProcessEvent.Tapped;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes events as bytes. Times are differences and a repeated value is a number, so one {@link
 * EventDecoder} has to read all that one encoder wrote, in order. Not thread-safe.
 */
public final class EventEncoder {
  private static final int LONGEST_NUMBER = 10;

  private final Map<String, Integer> words = new HashMap<>();
  private final Map<List<String>, Integer> lists = new HashMap<>();
  private final Map<StreamId, Integer> streams = new HashMap<>();
  private final Map<Lane, Integer> lanes = new HashMap<>();
  private byte[] bytes = new byte[128];
  private int size;
  private long lastAt;

  public void write(Event event) {
    int start = size;
    // Room for the type and for a length, which nearly always fits one byte.
    reserve(2);
    size += 2;
    signed(event.at() - lastAt);
    lastAt = event.at();
    RecordType type =
        event instanceof MessageEvent message ? fields(message) : fields((ProcessEvent) event);
    bytes[start] = ordinal(type);
    int length = size - start - 2;
    if (length < 0x80) {
      bytes[start + 1] = (byte) length;
    } else {
      byte[] body = Arrays.copyOfRange(bytes, start + 2, size);
      size = start + 1;
      sized(body);
    }
  }

  public int size() {
    return size;
  }

  /** What has been written and not taken. It is valid until the next write. */
  public ByteBuffer peek() {
    return ByteBuffer.wrap(bytes, 0, size);
  }

  /** Hands over what was written since the last call. */
  public byte[] take() {
    byte[] taken = Arrays.copyOf(bytes, size);
    size = 0;
    return taken;
  }

  private RecordType fields(MessageEvent event) {
    if (isNew(streams, event.stream())) {
      signed(event.stream().publisher());
      word(event.stream().route());
      text(event.stream().customer());
    }
    number(event.sequence());
    if (event instanceof Published published) {
      signed(published.dueAt() - published.at());
      flag(published.delayed());
      number(ordinal(published.stage()));
      list(published.subscribers());
      signed(published.keyHash());
      signed(published.ttl());
      text(published.applicationId());
      lastFlag(published.unsampled());
      return RecordType.PUBLISHED;
    }
    if (event instanceof Attempted attempted) {
      number(ordinal(attempted.broker()));
      number(attempted.attempt());
      number(ordinal(attempted.result()));
      word(attempted.cause());
      list(attempted.destinations());
      position(attempted.position());
      lastFlag(attempted.fallback());
      return RecordType.ATTEMPTED;
    }
    if (event instanceof Received received) {
      lane(received.lane());
      number(received.publishAttempt());
      flag(received.intact());
      lastFlag(received.resent());
      return RecordType.RECEIVED;
    }
    if (event instanceof Requeued requeued) {
      lane(requeued.lane());
      number(requeued.attempt());
      signed(requeued.dueAt() - requeued.at());
      word(requeued.destination());
      position(requeued.position());
      return RecordType.REQUEUED;
    }
    if (event instanceof Moved moved) {
      lane(moved.lane());
      flag(moved.fromLiveQueue());
      number(ordinal(moved.to()));
      signed(moved.confirmedAt() - moved.at());
      signed(moved.dueAt() - moved.at());
      word(moved.destination());
      position(moved.position());
      return RecordType.MOVED;
    }
    Settled settled = (Settled) event;
    lane(settled.lane());
    number(ordinal(settled.settlement()));
    return RecordType.SETTLED;
  }

  private RecordType fields(ProcessEvent event) {
    if (event instanceof Opened opened) {
      signed(opened.journal());
      number(opened.part());
      number(ordinal(opened.origin()));
      return RecordType.OPENED;
    }
    if (event instanceof Attached attached) {
      lane(attached.lane());
      lastFlag(attached.subscribing());
      return RecordType.ATTACHED;
    }
    if (event instanceof Detached detached) {
      lane(detached.lane());
      return RecordType.DETACHED;
    }
    if (event instanceof Sample sample) {
      signed(sample.asOf() - sample.at());
      lane(sample.lane());
      signed(sample.waiting());
      number(sample.holdings().size());
      sample.holdings().forEach(this::holding);
      if (sample.lane().broker() == Broker.PULSAR) {
        sample.holdings().forEach(this::details);
      }
      return RecordType.SAMPLE;
    }
    if (event instanceof Incident incident) {
      number(ordinal(incident.broker()));
      number(ordinal(incident.trouble()));
      flag(incident.over());
      return RecordType.INCIDENT;
    }
    if (event instanceof FlagsSeen seen) {
      text(seen.version());
      text(seen.process());
      return RecordType.FLAGS_SEEN;
    }
    if (event instanceof BrokerSeen seen) {
      number(ordinal(seen.broker()));
      text(seen.version());
      list(List.copyOf(seen.settings().keySet()));
      seen.settings().values().forEach(this::text);
      return RecordType.BROKER_SEEN;
    }
    if (event instanceof Tapped tapped) {
      word(tapped.route());
      signed(tapped.tap());
      number(tapped.taken());
      number(tapped.dropped());
      return RecordType.TAPPED;
    }
    if (event instanceof Gap gap) {
      signed(gap.from() - gap.at());
      return RecordType.GAP;
    }
    return event instanceof Heartbeat ? RecordType.HEARTBEAT : RecordType.ENDED;
  }

  private void holding(Holding holding) {
    word(holding.destination());
    number(holding.backlog());
    number(holding.delayed());
    number(holding.taken());
    Holding.Cursor cursor = holding.cursor();
    position(cursor == null ? null : cursor.acked());
    if (cursor != null) {
      signed(cursor.openLedger());
    }
    list(holding.consumers().stream().map(Holding.Taker::name).toList());
  }

  private void details(Holding holding) {
    if (holding.cursor() != null) {
      position(holding.cursor().newest());
    }
    holding.consumers().forEach(consumer -> number(consumer.taken()));
  }

  private void position(@Nullable Position position) {
    flag(position != null);
    if (position != null) {
      signed(position.ledger());
      signed(position.entry());
    }
  }

  private void lane(Lane lane) {
    if (isNew(lanes, lane)) {
      word(lane.route());
      word(lane.subscriber());
      number(ordinal(lane.broker()));
      number(ordinal(lane.role()));
    }
  }

  private void list(List<String> list) {
    if (isNew(lists, list)) {
      number(list.size());
      list.forEach(this::word);
    }
  }

  private void word(String word) {
    if (isNew(words, word)) {
      text(word);
    }
  }

  /** Writes the value's number in its table, or 0 if the caller has yet to spell the value out. */
  private <T> boolean isNew(Map<T, Integer> table, T value) {
    Integer known = table.get(value);
    if (known == null) {
      table.put(value, table.size() + 1);
    }
    number(known == null ? 0 : known);
    return known == null;
  }

  private void text(String text) {
    sized(text.getBytes(UTF_8));
  }

  private void sized(byte[] content) {
    number(content.length);
    reserve(content.length);
    System.arraycopy(content, 0, bytes, size, content.length);
    size += content.length;
  }

  private void flag(boolean flag) {
    number(flag ? 1 : 0);
  }

  /** A record's last field is left off when it is false. */
  private void lastFlag(boolean flag) {
    if (flag) {
      flag(true);
    }
  }

  private void signed(long value) {
    number((value << 1) ^ (value >> 63));
  }

  private void number(long value) {
    reserve(LONGEST_NUMBER);
    while ((value & ~0x7FL) != 0) {
      bytes[size++] = (byte) (value | 0x80);
      value >>>= 7;
    }
    bytes[size++] = (byte) value;
  }

  private void reserve(int more) {
    if (size + more > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(size + more, bytes.length * 2));
    }
  }

  @SuppressWarnings("EnumOrdinal") // The format fixes the order; a stored sample tests it.
  private static byte ordinal(Enum<?> constant) {
    return (byte) constant.ordinal();
  }
}
