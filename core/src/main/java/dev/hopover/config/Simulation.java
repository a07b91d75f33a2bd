package dev.hopover.config;

import dev.hopover.BadInputException;
import java.time.Duration;

/**
 * The work that a route's shadow consumers pretend to do, for each subscriber.
 *
 * @param prefetch how many messages wait for a worker, over all of the route's destinations
 * @param nackRate the share of attempts that are nacked, from 0 up to 1
 */
public record Simulation(int workers, int prefetch, WorkTime work, double nackRate) {
  public static final Simulation DEFAULT =
      new Simulation(1, 1000, WorkTime.fixed(Duration.ZERO), 0);

  /** The most that AMQP's prefetch count can say. */
  public static final int LIMIT = 65_535;

  public Simulation {
    if (workers < 1 || prefetch < 1 || workers > LIMIT || prefetch > LIMIT) {
      throw new BadInputException("workers and prefetch run from 1 to %d", LIMIT);
    }
    if (!(nackRate >= 0 && nackRate < 1)) {
      throw new BadInputException(
          "nack-rate has to be below 100%%, or no message would ever be acked");
    }
  }
}
