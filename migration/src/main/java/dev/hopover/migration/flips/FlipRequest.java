package dev.hopover.migration.flips;

import dev.hopover.BadInputException;
import dev.hopover.Stage;
import org.jspecify.annotations.Nullable;

/**
 * A change of stage that someone asks for.
 *
 * @param route null for all routes
 * @param why for the history; a forced change needs one
 */
public record FlipRequest(Stage to, @Nullable String route, String who, String why, boolean force) {

  public FlipRequest {
    if (force && why.isBlank()) {
      throw new BadInputException("--force goes on the record, and needs --reason TEXT");
    }
  }
}
