package dev.hopover.config;

import dev.hopover.BadInputException;
import dev.hopover.names.Template;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One service that receives a route.
 *
 * @param queue its live queues; null if only the exchange is known
 */
public record Subscriber(String name, @Nullable Template queue, String subscription) {

  public Subscriber {
    for (String word : List.of(name, subscription)) {
      if (!word.matches("\\w[\\w.:=-]{0,99}")) {
        throw new BadInputException(
            "'%s' cannot name a subscription; use up to 100 letters, digits and _ - . : =", word);
      }
    }
  }
}
