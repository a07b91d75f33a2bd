package dev.hopover.reports;

import dev.hopover.evidence.MessageEvent.Published;
import java.util.List;

/** Looks for one pattern across messages. It sees each stream's messages in sequence. */
interface Watch {
  void add(Published published, Fate fate);

  List<Finding> findings();
}
