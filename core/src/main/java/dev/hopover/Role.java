package dev.hopover;

/** Whether a copy does the real work. Journals store the ordinal, so the order is fixed. */
public enum Role {
  LIVE,
  SHADOW
}
