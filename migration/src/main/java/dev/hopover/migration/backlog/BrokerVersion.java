package dev.hopover.migration.backlog;

import dev.hopover.migration.admin.PulsarAdministration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A Pulsar release, and what it can be trusted with. An unknown one is trusted with nothing. */
record BrokerVersion(int major, int minor, int patch) {
  static final BrokerVersion UNKNOWN = new BrokerVersion(0, 0, 0);

  /** Vendors add a fourth number. A snapshot may be from before any fix of its release. */
  private static final Pattern RELEASE =
      Pattern.compile("(\\d{1,4})\\.(\\d{1,4})\\.(\\d{1,4})(\\.\\d+)?");

  static BrokerVersion of(PulsarAdministration pulsar) {
    return pulsar.version().map(BrokerVersion::parse).orElse(UNKNOWN);
  }

  static BrokerVersion parse(String text) {
    Matcher release = RELEASE.matcher(text.strip());
    return release.matches()
        ? new BrokerVersion(
            Integer.parseInt(release.group(1)),
            Integer.parseInt(release.group(2)),
            Integer.parseInt(release.group(3)))
        : UNKNOWN;
  }

  /** Before these releases, analyzeBacklog moved the subscription's own read position. */
  boolean scansSafely() {
    return switch (major) {
      case 2 -> minor == 11 && patch >= 4;
      case 3 -> minor >= 3 || patch >= (minor == 2 ? 1 : 3);
      default -> major >= 4;
    };
  }

  /** Older releases may leave out replays and resets into a batch, which then read as none. */
  boolean reportsInFull() {
    return major > 4 || (major == 4 && minor >= 2);
  }
}
