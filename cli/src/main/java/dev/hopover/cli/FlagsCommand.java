package dev.hopover.cli;

import static java.util.Objects.requireNonNullElse;

import dev.hopover.BadInputException;
import dev.hopover.Customers;
import dev.hopover.Stage;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.flags.FlagStore;
import dev.hopover.flags.Flags;
import dev.hopover.flags.Flip;
import dev.hopover.flags.RouteStages;
import dev.hopover.reports.render.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "flags",
    description = "Read and change customers' stages: rabbitmq, shadow, cutover, pulsar.",
    subcommands = {
      FlipCommand.SetStage.class,
      FlipCommand.Rollout.class,
      FlagsCommand.Get.class,
      FlagsCommand.ListAll.class,
      FlagsCommand.History.class,
      FlagsCommand.Init.class
    })
final class FlagsCommand {

  @Command(
      name = "get",
      description = "Print a customer's stage.",
      footer = "%nExample: hopover flags get acme --route email")
  static final class Get extends Subcommand {
    @Parameters(paramLabel = "CUSTOMER")
    String customer = "";

    @Option(
        names = "--route",
        paramLabel = "R",
        description = "Needed if there are several routes.")
    @Nullable String route;

    @Override
    public Integer call() {
      Config config = config();
      List<Route> routes = config.selectRoutes(route);
      if (routes.size() > 1) {
        throw new BadInputException(
            "there are several routes; choose one of %s with --route",
            routes.stream().map(Route::name).toList());
      }
      String name = routes.get(0).name();
      Stage stage = FlagStore.of(config).read().stageOf(name, Customers.check(customer));
      print(new Named(name, customer, stage), stage::toString);
      return Exit.DONE;
    }
  }

  @Command(
      name = "list",
      description = "List the named customers' stages, and everyone else's.",
      footer = "%nExample: hopover flags list --json")
  static final class ListAll extends Subcommand {
    @Option(names = "--route", paramLabel = "R", description = "Only this route.")
    @Nullable String route;

    @Override
    public Integer call() {
      Config config = config();
      Flags flags = FlagStore.of(config).read();
      List<Others> routes = new ArrayList<>();
      List<Named> customers = new ArrayList<>();
      Table table = new Table("route", "customer", "stage");
      for (Route each : config.selectRoutes(route)) {
        RouteStages stages = flags.route(each.name());
        new TreeMap<>(stages.named())
            .forEach(
                (customer, stage) -> {
                  customers.add(new Named(each.name(), customer, stage));
                  table.row(each.name(), customer, stage);
                });
        routes.add(new Others(each.name(), stages.defaultStage(), stages.shadowPercent()));
        table.row(
            each.name(),
            "(all others)",
            stages.defaultStage()
                + (stages.shadowPercent() > 0 ? ", " + stages.shadowShare() + " in shadow" : ""));
      }
      print(new Listing(routes, customers), table::toString);
      return Exit.DONE;
    }
  }

  @Command(
      name = "history",
      description = "List every change: who, when, from, to and why.",
      footer = "%nExample: hopover flags history --customer acme")
  static final class History extends Subcommand {
    @Option(
        names = "--customer",
        paramLabel = "C",
        description = "Only this customer's changes, and those of percentages.")
    @Nullable String customer;

    @Override
    public Integer call() {
      List<Flip> flips =
          FlagStore.of(config()).history().stream()
              .filter(
                  flip ->
                      customer == null
                          || flip.customer() == null
                          || customer.equals(flip.customer()))
              .toList();
      Table table = new Table("when", "who", "route", "customer", "from", "to", "why");
      flips.forEach(
          flip ->
              table.row(
                  flip.when(),
                  flip.who(),
                  flip.route(),
                  requireNonNullElse(flip.customer(), "(percentage)"),
                  flip.from(),
                  flip.to(),
                  flip.why() + FlipCommand.forcing(flip)));
      print(Map.of("history", flips), table::toString);
      return Exit.DONE;
    }
  }

  @Command(
      name = "init",
      description = "Create the flag store, with everyone on RabbitMQ.",
      footer = "%nExample: hopover flags init")
  static final class Init extends Subcommand {
    @Override
    public Integer call() {
      Config config = config();
      boolean created = FlagStore.of(config).create();
      print(
          Map.of("created", created),
          () ->
              created
                  ? "Created " + config.flags() + "."
                  : config.flags() + " exists, and is unchanged.");
      return Exit.DONE;
    }
  }

  record Named(String route, String customer, Stage stage) {}

  record Others(String route, Stage defaultStage, double shadowPercent) {}

  record Listing(List<Others> routes, List<Named> customers) {}
}
