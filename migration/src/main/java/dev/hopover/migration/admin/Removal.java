package dev.hopover.migration.admin;

import java.util.List;
import java.util.function.Predicate;

/** Deletes from Pulsar, whatever is in it. */
public record Removal(PulsarAdministration pulsar) {
  public void tenant(String tenant) {
    for (String namespace :
        pulsar.tryCall(admin -> admin.namespaces().getNamespacesAsync(tenant)).orElse(List.of())) {
      topics(namespace, topic -> true);
      pulsar.call(admin -> admin.namespaces().deleteNamespaceAsync(namespace));
    }
    pulsar.tryCall(admin -> admin.tenants().deleteTenantAsync(tenant));
  }

  public void topics(String namespace, Predicate<String> doomed) {
    pulsar.callEach(
        pulsar.call(admin -> admin.topics().getPartitionedTopicListAsync(namespace)).stream()
            .filter(doomed)
            .toList(),
        (admin, topic) -> admin.topics().deletePartitionedTopicAsync(topic, true));
    pulsar.callEach(
        pulsar.call(admin -> admin.topics().getListAsync(namespace)).stream()
            .filter(doomed)
            .toList(),
        (admin, topic) -> admin.topics().deleteAsync(topic, true));
  }
}
