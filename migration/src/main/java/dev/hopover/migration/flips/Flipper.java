package dev.hopover.migration.flips;

import static java.util.Objects.requireNonNull;

import dev.hopover.BadInputException;
import dev.hopover.Customers;
import dev.hopover.HopoverException;
import dev.hopover.Stage;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.flags.FlagStore;
import dev.hopover.flags.Flags;
import dev.hopover.flags.Flip;
import dev.hopover.flags.RouteStages;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.migration.flips.FlipOutcome.Refusal;
import java.time.Clock;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Changes customers' stages through the gates. A customer moves on all routes asked for, or none.
 */
public final class Flipper {
  private final Config config;
  private final FlagStore store;
  private final Clock clock;

  public Flipper(Config config, Clock clock) {
    this.config = config;
    this.clock = clock;
    store = FlagStore.of(config);
  }

  public FlipOutcome set(List<String> customers, FlipRequest request) throws InterruptedException {
    customers.forEach(Customers::check);
    List<Route> routes = config.selectRoutes(request.route());
    Function<Flags, List<Move>> plan =
        flags ->
            customers.stream()
                .flatMap(
                    customer ->
                        routes.stream()
                            .map(
                                route ->
                                    new Move(
                                        customer,
                                        route,
                                        flags.stageOf(route.name(), customer),
                                        request.to())))
                .toList();
    if (!request.to().isAfter(Stage.SHADOW)) {
      return new FlipOutcome(
          store.update(flags -> applied(flags, plan.apply(flags), Map.of(), request)).flips(),
          List.of());
    }
    String only = customers.size() == 1 ? customers.get(0) : null;
    return throughGates(plan.apply(currentFlags()), () -> evidence(request, only), request);
  }

  /**
   * For shadow, stores the percentage. For a later stage, names the customers below the percentage
   * who have traffic, are in the stage before it, and pass.
   */
  public FlipOutcome rollout(double percent, FlipRequest request) throws InterruptedException {
    List<Route> routes = config.selectRoutes(request.route());
    if (request.to() == Stage.RABBITMQ) {
      throw new BadInputException(
          "a rollout goes forward; use 'flags rollout shadow 0' or 'flags set CUSTOMER rabbitmq'");
    }
    if (request.to() == Stage.SHADOW) {
      return new FlipOutcome(
          store.update(flags -> withShadowPercent(flags, routes, percent, request)).flips(),
          List.of());
    }
    Stage before = request.to() == Stage.PULSAR ? Stage.CUTOVER : Stage.SHADOW;
    Flags flags = currentFlags();
    EvidenceGate evidence = evidence(request, null);
    List<Move> moves = new ArrayList<>();
    for (Route route : routes) {
      evidence.customers(route).stream()
          .filter(
              customer ->
                  Customers.percentile(customer) < percent
                      && flags.stageOf(route.name(), customer) == before)
          .forEach(customer -> moves.add(new Move(customer, route, before, request.to())));
    }
    return throughGates(moves, () -> evidence, request);
  }

  /** The gates take a while and hold no lock, so a customer who was moved meanwhile stays there. */
  private FlipOutcome throughGates(
      List<Move> moves, Supplier<EvidenceGate> evidence, FlipRequest request)
      throws InterruptedException {
    Map<Move, List<String>> objections =
        objections(moves.stream().filter(Move::isGated).toList(), evidence, request.force());
    List<Refusal> refusals = new ArrayList<>();
    FlagStore.Update update =
        store.update(
            flags -> {
              for (Move move : moves) {
                Stage current = flags.stageOf(move.route().name(), move.customer());
                List<String> reasons =
                    request.force() ? List.of() : objections.getOrDefault(move, List.of());
                if (current != move.from() && current != move.to()) {
                  reasons =
                      List.of(
                          "someone changed the stage from "
                              + move.from()
                              + " while the gates were checked; try again");
                }
                if (!reasons.isEmpty()) {
                  refusals.add(
                      new Refusal(
                          move.customer(), move.route().name(), current, move.to(), reasons));
                }
              }
              Set<String> held =
                  refusals.stream().map(Refusal::customer).collect(Collectors.toSet());
              return applied(
                  flags,
                  moves.stream().filter(move -> !held.contains(move.customer())).toList(),
                  objections,
                  request);
            });
    return new FlipOutcome(update.flips(), refusals);
  }

  private Map<Move, List<String>> objections(
      List<Move> moves, Supplier<EvidenceGate> evidenceSource, boolean force)
      throws InterruptedException {
    Map<Move, List<String>> objections = new HashMap<>();
    if (moves.isEmpty()) {
      return objections;
    }
    EvidenceGate evidence = evidenceSource.get();
    moves.forEach(move -> objections.put(move, new ArrayList<>(evidence.objections(move))));
    // Pulsar is asked, and a topic made, only for a move that can still happen.
    List<Move> open =
        moves.stream()
            .filter(move -> force || requireNonNull(objections.get(move)).isEmpty())
            .toList();
    if (!open.isEmpty()) {
      try (PulsarAdministration pulsar = new PulsarAdministration(config.pulsar())) {
        new ConsumerGate(config, pulsar)
            .objections(open)
            .forEach((move, objection) -> requireNonNull(objections.get(move)).add(objection));
      } catch (HopoverException e) {
        if (!force) {
          throw e;
        }
        open.forEach(move -> requireNonNull(objections.get(move)).add(ConsumerGate.unchecked(e)));
      }
    }
    return objections;
  }

  private FlagStore.Update applied(
      Flags flags, List<Move> moves, Map<Move, List<String>> overridden, FlipRequest request) {
    List<Flip> flips = new ArrayList<>();
    Map<String, List<String>> moved = new HashMap<>();
    for (Move move : moves) {
      RouteStages stages = flags.route(move.route().name());
      if (stages.named().get(move.customer()) != move.to()) {
        moved.computeIfAbsent(move.route().name(), route -> new ArrayList<>()).add(move.customer());
        flips.add(
            new Flip(
                now(),
                request.who(),
                move.route().name(),
                move.customer(),
                stages.stageOf(move.customer()).toString(),
                move.to().toString(),
                request.why(),
                request.force(),
                overridden.getOrDefault(move, List.of())));
      }
    }
    Flags changed = flags;
    for (var route : moved.entrySet()) {
      changed =
          changed.with(
              route.getKey(), flags.route(route.getKey()).with(route.getValue(), request.to()));
    }
    return new FlagStore.Update(changed, flips);
  }

  private FlagStore.Update withShadowPercent(
      Flags flags, List<Route> routes, double percent, FlipRequest request) {
    List<Flip> flips = new ArrayList<>();
    Flags changed = flags;
    for (Route route : routes) {
      RouteStages before = flags.route(route.name());
      if (before.shadowPercent() != percent) {
        RouteStages after = before.withShadowPercent(percent);
        changed = changed.with(route.name(), after);
        flips.add(
            new Flip(
                now(),
                request.who(),
                route.name(),
                null,
                "shadow " + before.shadowShare(),
                "shadow " + after.shadowShare(),
                request.why(),
                false,
                List.of()));
      }
    }
    return new FlagStore.Update(changed, flips);
  }

  /** Unlike a plain read, this works before a store's first change. */
  private Flags currentFlags() {
    return store.update(flags -> new FlagStore.Update(flags, List.of())).flags();
  }

  private EvidenceGate evidence(FlipRequest request, @Nullable String customer) {
    return new EvidenceGate(config, request, customer, clock);
  }

  private String now() {
    return clock.instant().truncatedTo(ChronoUnit.MILLIS).toString();
  }
}
