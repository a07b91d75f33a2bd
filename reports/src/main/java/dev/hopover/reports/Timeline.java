package dev.hopover.reports;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.List;
import java.util.Map;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * The window in even steps. Each list has one figure for each step.
 *
 * @param stages how many customers' routes were at each stage, by their latest message so far
 * @param histograms each step's lags and confirm times, in microseconds, tagged like pulsar-lag
 */
public record Timeline(
    long startMillis,
    long stepMillis,
    Side rabbitmq,
    Side pulsar,
    Map<String, List<Long>> stages,
    List<Mark> marks,
    @JsonIgnore List<Histogram> histograms) {
  /** One broker's figures. */
  public record Side(
      List<Double> confirmedPerSecond,
      List<Double> deliveredPerSecond,
      Times lagMillis,
      Times confirmMillis) {}

  /** Null for a step in which nothing happened. */
  public record Times(List<@Nullable Double> p50, List<@Nullable Double> p99) {}
}
