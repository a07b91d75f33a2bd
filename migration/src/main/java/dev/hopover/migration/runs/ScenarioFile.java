package dev.hopover.migration.runs;

import static java.util.Objects.requireNonNull;

import dev.hopover.BadInputException;
import dev.hopover.Customers;
import dev.hopover.Stage;
import dev.hopover.Words;
import dev.hopover.config.Quantities;
import dev.hopover.config.Quantities.Range;
import dev.hopover.config.Route;
import dev.hopover.config.RouteSection;
import dev.hopover.config.Setting;
import dev.hopover.migration.runs.Scenario.Overrides;
import dev.hopover.migration.runs.Scenario.Pace;
import dev.hopover.migration.runs.Scenario.PlantedFault;
import dev.hopover.migration.runs.Scenario.Step;
import dev.hopover.migration.runs.Scenario.Traffic;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a scenario, and holds its limits. */
public final class ScenarioFile {
  public static final int MAX_CUSTOMERS = 100_000;
  public static final long MAX_MESSAGES = 10_000_000_000L;
  public static final long MAX_RATE = 10_000_000;

  private static final List<String> BUILT_IN =
      List.of("steady", "blast", "send-time", "triggered", "demo");
  private static final List<String> ROUTE_KEYS =
      List.of("guarantee", "batching", "ordered", "shadow", "gates");
  private static final int MAX_PAYLOAD = 4 << 20;

  private final Setting root;
  private final List<String> routeNames;
  private final List<String> customers = new ArrayList<>();

  private ScenarioFile(Setting root) {
    this.root = root.allowing("customers", "skew", "stage", "duration", "routes", "flips", "fault");
    routeNames = List.copyOf(root.get("routes").entries().keySet());
  }

  static Scenario read(String nameOrFile, Overrides overrides) {
    if (BUILT_IN.contains(nameOrFile)) {
      try (InputStream in = ScenarioFile.class.getResourceAsStream(nameOrFile + ".yaml")) {
        return new ScenarioFile(Setting.read(nameOrFile, requireNonNull(in))).scenario(overrides);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    if (Files.notExists(Path.of(nameOrFile))) {
      throw new BadInputException(
          "'%s' is neither a file nor a built-in scenario; those are %s",
          nameOrFile, String.join(", ", BUILT_IN));
    }
    return new ScenarioFile(Setting.read(Path.of(nameOrFile))).scenario(overrides);
  }

  private Scenario scenario(Overrides overrides) {
    if (routeNames.isEmpty()) {
      throw root.get("routes")
          .error("a scenario needs at least one route, like 'email: { rate: 100 }'");
    }
    readCustomers(overrides.customers());
    PlantedFault fault = root.get("fault").isPresent() ? fault(root.get("fault")) : null;
    double rate =
        root.get("routes").entries().values().stream().mapToDouble(ScenarioFile::rate).sum();
    List<Traffic> routes =
        routeNames.stream().map(name -> traffic(name, root.get("routes").get(name), rate)).toList();
    return new Scenario(
        List.copyOf(customers),
        root.get("stage").or(Stage.SHADOW, Stage::parse),
        Pace.of(
            rate,
            root.get("duration").or(Duration.ofSeconds(10), Quantities::positiveDuration),
            overrides),
        routes,
        root.get("flips").items().stream()
            .map(this::step)
            .sorted(Comparator.comparing(Step::at))
            .toList(),
        fault);
  }

  private void readCustomers(@Nullable Integer override) {
    Setting setting = root.get("customers");
    if (override == null && setting.isList()) {
      setting.items().stream()
          .map(item -> item.as(Customers::check))
          .distinct()
          .forEach(customers::add);
    } else {
      long count =
          override != null
              ? override
              : setting.or(10L, text -> Quantities.count(text, 1, MAX_CUSTOMERS));
      String format = "customer-%0" + Math.max(2, Long.toString(count).length()) + "d";
      LongStream.rangeClosed(1, count)
          .forEach(number -> customers.add(String.format(Locale.ROOT, format, number)));
    }
    if (customers.isEmpty() || customers.size() > MAX_CUSTOMERS) {
      throw setting.error("a run has 1 to " + Words.number(MAX_CUSTOMERS) + " customers");
    }
  }

  private Traffic traffic(String name, Setting route, double totalRate) {
    route.checking(() -> Route.checkName(name));
    // Read here as well, so that an error names the scenario's line and not the generated file's.
    RouteSection.behaviour(route, Route.builder(name));
    Map<String, Object> settings = new LinkedHashMap<>();
    ROUTE_KEYS.stream()
        .filter(key -> route.get(key).isPresent())
        .forEach(key -> settings.put(key, route.get(key).toPlain()));
    Range<Integer> payload =
        route
            .get("payload")
            .or(new Range<>(256, 256), text -> Quantities.range(text, Quantities::bytes));
    if (payload.max() > MAX_PAYLOAD) {
      throw route
          .get("payload")
          .error("a payload is at most 4MB, which both brokers take by default");
    }
    Setting skew = route.get("skew").isPresent() ? route.get("skew") : root.get("skew");
    return new Traffic(
        name,
        rate(route) / totalRate,
        skew.or(0.0, text -> Quantities.decimal(text, 10)),
        route.get("burst").or(1, text -> (int) Quantities.count(text, 1, 10_000_000)),
        payload,
        route
            .get("delay")
            .or(
                new Range<>(Duration.ZERO, Duration.ZERO),
                text -> Quantities.range(text, Quantities::duration)),
        settings);
  }

  private static double rate(Setting route) {
    route.allowing(
        Stream.concat(Stream.of("rate", "skew", "burst", "payload", "delay"), ROUTE_KEYS.stream())
            .toArray(String[]::new));
    return route.get("rate").as(text -> Quantities.count(text, 1, MAX_RATE));
  }

  private Step step(Setting step) {
    step.allowing("at", "stage", "route", "customers", "percent", "force");
    if (step.get("customers").isPresent() && step.get("percent").isPresent()) {
      throw step.error("give customers or a percent, not both");
    }
    Stage stage = step.get("stage").as(Stage::parse);
    if (stage == Stage.RABBITMQ && step.get("percent").isPresent()) {
      throw step.get("percent")
          .error(
              "a percentage only moves customers forward; name the customers, or leave it out for all");
    }
    List<String> named =
        step.get("customers").items().stream()
            .map(item -> item.as(name -> known(name, customers, "customer")))
            .toList();
    return new Step(
        step.get("at").as(Quantities::duration),
        stage,
        step.get("route").optional(name -> known(name, routeNames, "route")).orElse(null),
        named.isEmpty() && !step.get("percent").isPresent() ? List.copyOf(customers) : named,
        step.get("percent").or(100.0, Quantities::percent),
        step.get("force").flag());
  }

  private PlantedFault fault(Setting fault) {
    fault.allowing("customer", "route", "remove");
    String customer = fault.get("customer").as(Customers::check);
    if (!customers.contains(customer)) {
      customers.add(customer);
    }
    return new PlantedFault(
        customer,
        fault.get("route").as(name -> known(name, routeNames, "route")),
        fault.get("remove").as(text -> (int) Quantities.count(text, 1, 10_000)));
  }

  private static String known(String name, List<String> names, String kind) {
    if (!names.contains(name)) {
      throw new BadInputException(
          "the scenario has no %s '%s'; its first is '%s'", kind, name, names.get(0));
    }
    return name;
  }
}
