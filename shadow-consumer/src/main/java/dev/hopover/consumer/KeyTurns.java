package dev.hopover.consumer;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Lets each key's copies be worked on one at a time, in the order of arrival. Not thread-safe. */
final class KeyTurns {
  private final Map<Object, Queue<Job>> waiting = new HashMap<>();

  /** False if the job has to wait for an earlier one to end. */
  boolean take(Job job) {
    Queue<Job> line =
        job.key() == null ? null : waiting.putIfAbsent(job.key(), new ArrayDeque<>(1));
    if (line != null) {
      line.add(job);
    }
    return line == null;
  }

  /** Ends the job's turn, and returns the one whose turn it now is. */
  @Nullable Job pass(Job ended) {
    Job next = ended.key() == null ? null : requireNonNull(waiting.get(ended.key())).poll();
    if (next == null && ended.key() != null) {
      waiting.remove(ended.key());
    }
    return next;
  }
}
