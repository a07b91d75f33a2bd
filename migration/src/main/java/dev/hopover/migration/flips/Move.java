package dev.hopover.migration.flips;

import dev.hopover.Stage;
import dev.hopover.config.Route;

/** One customer's wished-for change of stage on one route. */
record Move(String customer, Route route, Stage from, Stage to) {

  /** Going back, or no further than shadow, needs nothing. */
  boolean isGated() {
    return to.isAfter(from) && to.isAfter(Stage.SHADOW);
  }
}
