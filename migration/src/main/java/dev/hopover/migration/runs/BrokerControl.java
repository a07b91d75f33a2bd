package dev.hopover.migration.runs;

import dev.hopover.BadInputException;
import dev.hopover.Broker;

/** What a drill may do to brokers that were started for it. */
public interface BrokerControl {
  /** For brokers that are someone else's. */
  BrokerControl NONE =
      broker -> {
        throw new BadInputException("only a scenario's own sandbox may crash %s", broker);
      };

  /** Kills the broker as kill -9 does, and returns when it is usable again. */
  void crash(Broker broker);
}
