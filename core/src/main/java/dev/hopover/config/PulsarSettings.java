package dev.hopover.config;

import dev.hopover.BadInputException;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * How to reach Pulsar. The library needs the admin address only to create namespaces and
 * partitions.
 */
public record PulsarSettings(String service, @Nullable URI admin) {

  public PulsarSettings {
    Addresses.pulsar(service);
  }

  public URI requireAdmin() {
    if (admin == null) {
      throw new BadInputException(
          "this command needs Pulsar's admin API; set pulsar.admin, like http://host:8080");
    }
    return admin;
  }

  /** The service address alone: the admin one may hold credentials. */
  @Override
  public String toString() {
    return service;
  }

  public static PulsarSettings of(String service, String admin) {
    return new PulsarSettings(service, Addresses.http(admin));
  }
}
