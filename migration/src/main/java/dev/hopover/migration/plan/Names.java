package dev.hopover.migration.plan;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Gives out legal names for routes and subscribers, each only once. */
final class Names {
  private static final int MAX_LENGTH = 48;

  /** Namespaces that Pulsar makes for itself. */
  private final Set<String> taken = new HashSet<>(Set.of("default", "functions"));

  private final Map<String, Integer> repeats = new HashMap<>();

  /** From the first of the names that has any letters or digits beside its variables. */
  String after(String... names) {
    String stem =
        Stream.of(names)
            .map(Names::plain)
            .filter(name -> !name.isEmpty())
            .findFirst()
            .orElse("queue");
    String name = stem;
    while (name.endsWith("-shadow") || !taken.add(name)) {
      name = stem + '-' + (repeats.merge(stem, 1, Integer::sum) + 1);
    }
    return name;
  }

  private static String plain(String name) {
    String words =
        StringUtils.stripAccents(name)
            .toLowerCase(Locale.ROOT)
            .replaceAll("\\{\\w+}", " ")
            .replaceAll("[^a-z0-9]+", "-");
    return StringUtils.strip(StringUtils.left(StringUtils.strip(words, "-"), MAX_LENGTH), "-");
  }
}
