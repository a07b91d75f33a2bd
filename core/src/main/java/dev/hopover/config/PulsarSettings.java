package dev.hopover.config;

import java.net.URI;
import org.jspecify.annotations.Nullable;

/** How to reach Pulsar. Only the operator's commands need the admin address. */
public record PulsarSettings(String service, @Nullable URI admin) {

  public PulsarSettings {
    Addresses.pulsar(service);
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
