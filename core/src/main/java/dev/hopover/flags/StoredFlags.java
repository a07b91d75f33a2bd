package dev.hopover.flags;

import java.util.UUID;

/**
 * All that a store holds apart from its history.
 *
 * @param storeId random at the store's creation, so that one made anew is not taken for the old one
 * @param historyLength how many bytes of the history belong to this state
 */
record StoredFlags(Flags flags, String storeId, long historyLength) {

  static StoredFlags fresh() {
    return new StoredFlags(Flags.INITIAL, UUID.randomUUID().toString(), 0);
  }
}
