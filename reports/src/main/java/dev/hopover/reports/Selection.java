package dev.hopover.reports;

import dev.hopover.Stage;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Which messages a report is about.
 *
 * @param window how far before the evidence's last moment they may have been due
 * @param route null for all
 * @param customer null for all; others' evidence still counts in a route's pool
 * @param stage null for all
 * @param mirrored whether a mirror's messages are among them
 */
public record Selection(
    Duration window,
    @Nullable String route,
    @Nullable String customer,
    @Nullable Stage stage,
    boolean mirrored) {
  public static final Duration DEFAULT_WINDOW = Duration.ofHours(24);
  public static final Selection ALL = new Selection(DEFAULT_WINDOW, null, null, null);

  public Selection(
      Duration window, @Nullable String route, @Nullable String customer, @Nullable Stage stage) {
    this(window, route, customer, stage, true);
  }
}
