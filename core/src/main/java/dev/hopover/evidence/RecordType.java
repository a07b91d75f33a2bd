package dev.hopover.evidence;

/** The first byte of a record. Journals store the ordinal, so the order is fixed. */
public enum RecordType {
  OPENED,
  HEARTBEAT,
  GAP,
  ENDED,
  ATTACHED,
  DETACHED,
  SAMPLE,
  PUBLISHED,
  ATTEMPTED,
  RECEIVED,
  SETTLED,
  REQUEUED,
  INCIDENT,
  FLAGS_SEEN,
  BROKER_SEEN,
  MOVED,
  TAPPED,
  WORD,
  LIST,
  STREAM,
  LANE,
  /** Only in an {@link Excerpt}: the file that the next records are from. */
  SOURCE;

  public boolean isOfMessage() {
    return (compareTo(PUBLISHED) >= 0 && compareTo(REQUEUED) <= 0) || this == MOVED;
  }

  boolean isDefinition() {
    return compareTo(WORD) >= 0 && compareTo(SOURCE) <= 0;
  }
}
