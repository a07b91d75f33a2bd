package dev.hopover.migration.admin;

import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import dev.hopover.Role;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.config.Addresses;
import dev.hopover.config.Config;
import dev.hopover.config.PulsarSettings;
import dev.hopover.config.Route;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.client.admin.PulsarAdminException;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.common.naming.TopicDomain;
import org.apache.pulsar.common.policies.data.BacklogQuota;
import org.apache.pulsar.common.policies.data.TenantInfo;

/** Pulsar's admin API. Thread-safe. */
public final class PulsarAdministration implements AutoCloseable {
  private static final int PARALLEL_CALLS = 8;
  private static final long SHADOW_TOPIC_BYTES = 1L << 30;

  private final URI address;
  private final PulsarAdmin admin;

  public PulsarAdministration(PulsarSettings settings) {
    if (settings.admin() == null) {
      throw new BadInputException(
          "this command needs Pulsar's admin API; set pulsar.admin, like http://host:8080");
    }
    address = settings.admin();
    try {
      admin =
          PulsarAdmin.builder()
              .serviceHttpUrl(address.toString())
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

  /** The route's topics, with each partition as one. */
  public List<String> topics(Route route, Role role) {
    return tryCall(
            on -> on.topics().getListAsync(route.topic().namespace(role), TopicDomain.persistent))
        .orElse(List.of())
        .stream()
        .filter(route.topic().matcher(role))
        .sorted()
        .toList();
  }

  /** Creates the shadow namespaces that are missing, and keeps their age bound above max-delay. */
  public void prepareShadowNamespaces(Config config) {
    Map<String, Long> ttls = new TreeMap<>();
    config
        .routes()
        .forEach(
            route ->
                ttls.merge(
                    route.topic().namespace(Role.SHADOW),
                    route.shadowTopicTtl().toSeconds(),
                    Math::max));
    ttls.forEach(
        (namespace, ttl) -> {
          tryCall(on -> on.namespaces().createNamespaceAsync(namespace));
          Map<BacklogQuota.BacklogQuotaType, BacklogQuota> quotas =
              tryCall(on -> on.namespaces().getBacklogQuotaMapAsync(namespace))
                  .orElseThrow(
                      () ->
                          new BadInputException(
                              "Pulsar has no tenant for the namespace %s; %s",
                              namespace,
                              config.rehearsal() == null
                                  ? "create it, or correct the route's topic"
                                  : "a run removes its destinations unless it has --keep"));
          if (quotas.isEmpty()) {
            // A full topic refuses copies, which then count as shed. Eviction would look like loss.
            BacklogQuota quota =
                BacklogQuota.builder()
                    .limitSize(SHADOW_TOPIC_BYTES)
                    .retentionPolicy(BacklogQuota.RetentionPolicy.producer_exception)
                    .build();
            call(on -> on.namespaces().setBacklogQuotaAsync(namespace, quota));
          }
          call(on -> on.namespaces().setNamespaceMessageTTLAsync(namespace, Math.toIntExact(ttl)));
        });
  }

  /** Creates whatever is missing of the routes' tenants and namespaces, for a sandbox or a run. */
  public void prepareAllNamespaces(Config config) {
    Set<String> clusters = Set.copyOf(call(on -> on.clusters().getClustersAsync()));
    for (Route route : config.routes()) {
      String namespace = route.topic().namespace();
      tryCall(
          on ->
              on.tenants()
                  .createTenantAsync(
                      namespace.substring(0, namespace.indexOf('/')),
                      TenantInfo.builder().allowedClusters(clusters).build()));
      tryCall(on -> on.namespaces().createNamespaceAsync(namespace));
    }
    prepareShadowNamespaces(config);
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
