package dev.hopover.migration.relay;

import dev.hopover.Stamp;
import dev.hopover.brokers.Contents;
import org.jspecify.annotations.Nullable;

/** One message in hand, from either broker. */
public interface Parcel {
  byte[] payload();

  /** As text; Hopover's own too. */
  @Nullable String header(String name);

  Contents contents();

  @Nullable Stamp stamp();
}
