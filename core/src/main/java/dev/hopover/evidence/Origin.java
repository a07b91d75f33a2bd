package dev.hopover.evidence;

import dev.hopover.config.Config;

/** What wrote a journal. */
public enum Origin {
  /** A library or command on real traffic. */
  PRODUCTION,
  /** A run on test destinations, which proves nothing about a real customer. */
  REHEARSAL;

  public static Origin of(Config config) {
    return config.rehearsal() == null ? PRODUCTION : REHEARSAL;
  }
}
