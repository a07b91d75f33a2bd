package dev.hopover.evidence;

/** What a consumer did with a copy. */
public enum Settlement {
  ACK,
  NACK,
  DEAD_LETTER
}
