package dev.hopover.config;

/** Which fault a route would rather have: a duplicate or a loss. */
public enum Guarantee {
  AT_LEAST_ONCE,
  AT_MOST_ONCE
}
