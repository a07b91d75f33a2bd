package dev.hopover.publisher;

import dev.hopover.Role;
import java.time.Duration;

/** A publisher's limits, as its builder describes them. */
record Limits(
    int liveBufferBytes,
    int shadowBufferBytes,
    Duration bufferWait,
    Duration confirmTimeout,
    Duration closeTimeout,
    Duration producerIdle) {
  int bufferBytes(Role role) {
    return role == Role.LIVE ? liveBufferBytes : shadowBufferBytes;
  }
}
