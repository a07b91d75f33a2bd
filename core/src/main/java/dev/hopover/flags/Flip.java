package dev.hopover.flags;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One line of the flags' history.
 *
 * @param when an ISO-8601 instant
 * @param customer null when the route's percentage in shadow changed
 * @param from a stage, or a percentage
 * @param overridden the gates that refused, if the flip was forced
 */
public record Flip(
    String when,
    String who,
    String route,
    @Nullable String customer,
    String from,
    String to,
    String why,
    boolean forced,
    List<String> overridden) {}
