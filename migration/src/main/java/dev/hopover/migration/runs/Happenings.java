package dev.hopover.migration.runs;

import dev.hopover.Broker;
import dev.hopover.Role;
import dev.hopover.Threads;
import dev.hopover.Words;
import dev.hopover.config.Config;
import dev.hopover.migration.shadow.Crew;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** Makes a scenario's events happen, each on a thread of its own, since some take a while. */
final class Happenings implements AutoCloseable {
  private final Config config;
  private final Load load;
  private final Crew crew;
  private final BrokerControl control;
  private final Consumer<String> progress;
  private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("event"));
  private final List<Future<?>> pending = new ArrayList<>();

  Happenings(
      Config config, Load load, Crew crew, BrokerControl control, Consumer<String> progress) {
    this.config = config;
    this.load = load;
    this.crew = crew;
    this.control = control;
    this.progress = progress;
  }

  void start(List<Happening> events) {
    Instant start = Instant.now();
    for (Happening event : events) {
      pending.add(
          threads.submit(
              () -> {
                Thread.sleep(event.at().toMillis());
                make(event, start);
                return event;
              }));
    }
  }

  /** Also waits for those whose time comes after the load's end. */
  void await() throws InterruptedException {
    Threads.awaitAll(pending);
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }

  private void make(Happening event, Instant start) throws InterruptedException {
    if (event instanceof Happening.Resize resize) {
      crew.resize(resize.consumers());
      progress.accept("Consumers now: " + resize.consumers() + ".");
    } else if (event instanceof Happening.Stall stall) {
      config.route(stall.route()).lanes(Broker.PULSAR, List.of(Role.values())).forEach(crew::stall);
      progress.accept("The Pulsar consumers of " + stall.route() + " hang from now on.");
    } else if (event instanceof Happening.Crash crash) {
      progress.accept("Killing " + crash.broker() + ".");
      control.crash(crash.broker());
      progress.accept(crash.broker() + " is back.");
    } else if (event instanceof Happening.Campaign campaign) {
      load.send(campaign, start);
      progress.accept(
          "A campaign of "
              + Words.number(campaign.messages())
              + " messages went to "
              + campaign.route()
              + ".");
    }
  }
}
