package dev.hopover.config;

import static java.util.Objects.requireNonNullElse;

import dev.hopover.BadInputException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * A distribution of handling times: straight lines between some of its percentiles.
 *
 * @param percentiles times by percentile, from 0 to 100
 */
public record WorkTime(NavigableMap<Double, Duration> percentiles) {

  public WorkTime {
    percentiles = Collections.unmodifiableNavigableMap(new TreeMap<>(percentiles));
    List<Duration> times = List.copyOf(percentiles.values());
    if (times.isEmpty() || !times.equals(times.stream().sorted().toList())) {
      throw new BadInputException("work needs times that do not fall as the percentile rises");
    }
  }

  public static WorkTime fixed(Duration time) {
    return uniform(time, time);
  }

  public static WorkTime uniform(Duration min, Duration max) {
    return new WorkTime(new TreeMap<>(Map.of(0.0, min, 100.0, max)));
  }

  /** Beyond the lowest and the highest percentile given, the time stays level. */
  public Duration at(double percentile) {
    var below = requireNonNullElse(percentiles.floorEntry(percentile), percentiles.firstEntry());
    var above = requireNonNullElse(percentiles.ceilingEntry(percentile), percentiles.lastEntry());
    if (below.getValue().equals(above.getValue())) {
      return below.getValue();
    }
    double share = (percentile - below.getKey()) / (above.getKey() - below.getKey());
    return below
        .getValue()
        .plusNanos((long) (above.getValue().minus(below.getValue()).toNanos() * share));
  }
}
