package dev.hopover.migration.admin;

import dev.hopover.Broker;
import dev.hopover.HopoverException;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.config.Addresses;
import dev.hopover.config.PulsarSettings;
import dev.hopover.config.Route;
import dev.hopover.config.Subscriber;
import dev.hopover.config.Tls;
import dev.hopover.names.NamespaceTemplate;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.pulsar.client.admin.GetStatsOptions;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.client.admin.PulsarAdminException;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.common.naming.TopicDomain;

/** Pulsar's admin API. Thread-safe. */
public final class PulsarAdministration implements AutoCloseable {
  /** A counted backlog, and nothing that is costly or long. */
  public static final GetStatsOptions BACKLOG_STATISTICS =
      GetStatsOptions.builder()
          .getPreciseBacklog(true)
          .subscriptionBacklogSize(false)
          .excludePublishers(true)
          .build();

  private static final int PARALLEL_CALLS = 8;
  private static final int MAX_FAILED_CALLS = 16;

  private final URI address;
  private final PulsarAdmin admin;

  public PulsarAdministration(PulsarSettings settings) {
    address = settings.requireAdmin();
    try {
      admin =
          PulsarAdmin.builder()
              .serviceHttpUrl(address.toString())
              .authentication(settings.authentication())
              .tlsTrustCertsFilePath(Tls.text(settings.tls().ca()))
              .tlsCertificateFilePath(Tls.text(settings.tls().certificate()))
              .tlsKeyFilePath(Tls.text(settings.tls().key()))
              .enableTlsHostnameVerification(true)
              .connectionTimeout(10, TimeUnit.SECONDS)
              .readTimeout(30, TimeUnit.SECONDS)
              .requestTimeout(30, TimeUnit.SECONDS)
              .build();
    } catch (PulsarClientException e) {
      throw failure(e);
    }
  }

  /** Waits for one call. */
  public <T> T call(Function<PulsarAdmin, CompletableFuture<T>> call) {
    return result(call.apply(admin));
  }

  /**
   * Like {@link #call}, with a topic, namespace or tenant that is missing, or already there, as
   * empty.
   */
  public <T> Optional<T> tryCall(Function<PulsarAdmin, CompletableFuture<T>> call) {
    return result(lenient(call.apply(admin)));
  }

  /**
   * Calls for each item, a few at a time. Items for which {@link #tryCall} is empty are left out.
   */
  public <K, T> Map<K, T> callEach(
      Collection<K> items, BiFunction<PulsarAdmin, K, CompletableFuture<T>> call) {
    Map<K, T> results = new LinkedHashMap<>();
    Deque<Map.Entry<K, CompletableFuture<Optional<T>>>> running = new ArrayDeque<>();
    for (Iterator<K> next = items.iterator(); next.hasNext() || !running.isEmpty(); ) {
      if (next.hasNext() && running.size() < PARALLEL_CALLS) {
        K item = next.next();
        running.add(Map.entry(item, lenient(call.apply(admin, item))));
      } else {
        var oldest = running.remove();
        result(oldest.getValue()).ifPresent(result -> results.put(oldest.getKey(), result));
      }
    }
    return results;
  }

  /** Like {@link #callEach}, but also leaves out items whose call fails, unless all or many do. */
  public <K, T> Map<K, T> callThoseThatAnswer(
      Collection<K> items, BiFunction<PulsarAdmin, K, CompletableFuture<T>> call) {
    AtomicInteger failed = new AtomicInteger();
    // A broker that is down would fail every call, each after its timeout.
    int tolerated = Math.min(items.size() - 1, MAX_FAILED_CALLS);
    return callEach(
        items,
        (on, item) ->
            lenient(call.apply(on, item))
                .thenApply(answer -> answer.orElse(null))
                .exceptionallyCompose(
                    failure ->
                        failed.incrementAndGet() <= tolerated
                            ? CompletableFuture.completedFuture(null)
                            : CompletableFuture.failedFuture(failure)));
  }

  /** Empty if a proxy hides it. If the broker is down, the next call says so. */
  public Optional<String> version() {
    try {
      return Optional.of(admin.brokers().getVersion().strip());
    } catch (PulsarAdminException refused) {
      return Optional.empty();
    }
  }

  /** Empty for anyone but a superuser. */
  public Map<String, String> settings() {
    return call(
        on -> on.brokers().getRuntimeConfigurationsAsync().exceptionally(refused -> Map.of()));
  }

  /** The route's namespace, or those of its customers' that exist. */
  public List<String> namespaces(Route route, Role role) {
    NamespaceTemplate template = route.topic().namespace();
    return template
        .fixed(role)
        .map(List::of)
        .orElseGet(
            () ->
                tryCall(on -> on.namespaces().getNamespacesAsync(template.tenant()))
                    .orElse(List.of())
                    .stream()
                    .filter(template.matcher(role))
                    .toList());
  }

  /** The route's topics, its retry topics included, with each partition as one. */
  public List<String> topics(Route route, Role role) {
    List<String> namespaces = new ArrayList<>(namespaces(route, role));
    Predicate<String> isOfRoute = route.topic().matcher(role);
    if (role == Role.LIVE || route.requeues()) {
      namespaces.add(route.topic().namespace().own(role));
      for (Lane lane : route.lanes(Broker.PULSAR, List.of(role))) {
        isOfRoute = isOfRoute.or(route.topic().retryMatcher(lane));
      }
    }
    return callEach(
            namespaces,
            (on, namespace) -> on.topics().getListAsync(namespace, TopicDomain.persistent))
        .values()
        .stream()
        .flatMap(List::stream)
        .filter(isOfRoute)
        .sorted()
        .toList();
  }

  /** From the start of each topic, which it creates if need be. One that exists is left alone. */
  public void subscribe(List<String> topics, Subscriber subscriber) {
    callEach(
        topics,
        (on, topic) ->
            on.topics()
                .createSubscriptionAsync(topic, subscriber.subscription(), MessageId.earliest));
  }

  @Override
  public void close() {
    admin.close();
  }

  private static <T> CompletableFuture<Optional<T>> lenient(CompletableFuture<T> call) {
    return call.thenApply(Optional::ofNullable)
        .exceptionallyCompose(
            failure -> {
              Throwable cause = Threads.unwrap(failure);
              return cause instanceof PulsarAdminException.NotFoundException
                      || cause instanceof PulsarAdminException.ConflictException
                  ? CompletableFuture.completedFuture(Optional.empty())
                  : CompletableFuture.failedFuture(failure);
            });
  }

  private <T> T result(CompletableFuture<T> call) {
    try {
      return call.join();
    } catch (CompletionException e) {
      throw failure(e);
    }
  }

  private UnreachableException failure(Exception cause) {
    return new UnreachableException(
        cause,
        "cannot use Pulsar's admin API at %s (%s); check that Pulsar runs, and pulsar.admin",
        Addresses.withoutCredentials(address),
        HopoverException.reason(cause));
  }
}
