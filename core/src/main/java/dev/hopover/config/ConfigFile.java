package dev.hopover.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads hopover.yaml. */
final class ConfigFile {
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{([^}]*)}");
  private static final String FILE = "file:";

  private final Path file;
  private final Setting root;

  private ConfigFile(Path file) {
    this.file = file.toAbsolutePath().normalize();
    root =
        Setting.read(file)
            .allowing(
                "rabbitmq",
                "pulsar",
                "brokers",
                "flags",
                "flags-fallback",
                "evidence",
                "rehearsal",
                "routes");
  }

  static Config read(Path file) {
    return new ConfigFile(file).config();
  }

  static Path brokersFile(Path file) {
    return new ConfigFile(file).brokers().file;
  }

  private Config config() {
    ConfigFile brokers = brokers();
    RabbitSettings rabbitmq = brokers.rabbitmq();
    PulsarSettings pulsar = brokers.pulsar();
    Path flags = root.get("flags").or(path("flags.properties"), this::path);
    Path fallback = root.get("flags-fallback").optional(this::path).orElse(null);
    Path evidence = root.get("evidence").or(path("evidence"), this::path);
    String rehearsal = root.get("rehearsal").optional(text -> text).orElse(null);
    List<Route> routes = new ArrayList<>();
    root.get("routes")
        .entries()
        .forEach((name, route) -> routes.add(RouteSection.read(name, route)));
    return root.get("routes")
        .checking(() -> new Config(rabbitmq, pulsar, flags, fallback, evidence, rehearsal, routes));
  }

  /** A run's configuration points to the one it came from, and so copies no password. */
  private ConfigFile brokers() {
    Setting brokers = root.get("brokers");
    if (brokers.isPresent()
        && (root.get("rabbitmq").isPresent() || root.get("pulsar").isPresent())) {
      throw brokers.error("name the brokers here or in the other file, not in both");
    }
    return brokers.or(this, other -> new ConfigFile(path(other)));
  }

  private RabbitSettings rabbitmq() {
    Setting section = root.get("rabbitmq").allowing("uri", "management", "statistics-interval");
    return new RabbitSettings(
        section.get("uri").as(text -> Addresses.amqp(expandAddress(text))),
        httpAddress(section.get("management")),
        section
            .get("statistics-interval")
            .or(RabbitSettings.DEFAULT_STATISTICS_INTERVAL, Quantities::duration));
  }

  private PulsarSettings pulsar() {
    Setting section = root.get("pulsar").allowing("service", "admin");
    URI admin = httpAddress(section.get("admin"));
    return section.get("service").as(text -> new PulsarSettings(expandAddress(text), admin));
  }

  private @Nullable URI httpAddress(Setting setting) {
    return setting.optional(text -> Addresses.http(expandAddress(text))).orElse(null);
  }

  private Path path(String text) {
    try {
      return file.resolveSibling(
              REFERENCE
                  .matcher(text)
                  .replaceAll(match -> Matcher.quoteReplacement(lookUp(match.group(1)))))
          .normalize();
    } catch (InvalidPathException e) {
      throw new BadInputException("'%s' is not a path: %s", text, e.getReason());
    }
  }

  /**
   * A secret that stands for the password is percent-encoded, so that it can hold any character.
   */
  private String expandAddress(String text) {
    return REFERENCE
        .matcher(text)
        .replaceAll(
            match -> {
              String value = lookUp(match.group(1));
              boolean password =
                  text.startsWith("@", match.end()) && text.startsWith(":", match.start() - 1);
              return Matcher.quoteReplacement(
                  password ? URLEncoder.encode(value, UTF_8).replace("+", "%20") : value);
            })
        .strip();
  }

  private String lookUp(String reference) {
    if (reference.startsWith(FILE)) {
      Path secret = path(reference.substring(FILE.length()));
      try {
        return Files.readString(secret).replaceFirst("\\R+\\z", "");
      } catch (IOException e) {
        throw new BadInputException(
            "cannot read the secret in %s (%s)", secret, HopoverException.reason(e));
      }
    }
    String value = System.getenv(reference);
    if (value == null) {
      throw new BadInputException("the environment variable %s is not set; export it", reference);
    }
    return value;
  }
}
