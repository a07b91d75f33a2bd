package dev.hopover.migration.sampling;

import dev.hopover.evidence.ProcessEvent.Sample;
import java.util.List;

/** Asks one broker about every lane, live and shadow. Not thread-safe. */
interface Inspector {

  /** With {@code thorough}, also asks what is too costly to ask every time. */
  List<Sample> sample(boolean thorough);
}
