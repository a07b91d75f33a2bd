package dev.hopover.evidence;

/** The first byte of a record. */
enum RecordType {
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
  TAPPED
}
