package dev.hopover.flags;

import dev.hopover.Customers;
import dev.hopover.Stage;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;

/**
 * The stages of one route: named customers, a percentage in shadow, and the rest.
 *
 * @param shadowPercent customers whose {@link Customers#percentile} is below it are in shadow at
 *     least, unless named
 */
public record RouteStages(Map<String, Stage> named, double shadowPercent, Stage defaultStage) {
  public static final RouteStages INITIAL = new RouteStages(Map.of(), 0, Stage.RABBITMQ);

  public RouteStages {
    // Map.copyOf probes linearly, which crawls on names that differ only in a number.
    named = Collections.unmodifiableMap(new HashMap<>(named));
  }

  public Stage stageOf(String customer) {
    Stage stage = named.get(customer);
    if (stage != null) {
      return stage;
    }
    return defaultStage == Stage.RABBITMQ && Customers.percentile(customer) < shadowPercent
        ? Stage.SHADOW
        : defaultStage;
  }

  public RouteStages with(Collection<String> customers, Stage stage) {
    Map<String, Stage> changed = new HashMap<>(named);
    customers.forEach(customer -> changed.put(Customers.check(customer), stage));
    return new RouteStages(changed, shadowPercent, defaultStage);
  }

  /** The percentage as text, like 2.5%. */
  public String shadowShare() {
    return BigDecimal.valueOf(shadowPercent).stripTrailingZeros().toPlainString() + '%';
  }

  public RouteStages withShadowPercent(double percent) {
    return new RouteStages(named, percent, defaultStage);
  }
}
