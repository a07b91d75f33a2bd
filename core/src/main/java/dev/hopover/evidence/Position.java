package dev.hopover.evidence;

/** An entry's place in a Pulsar topic or partition. All messages of a batch share one. */
public record Position(long ledger, long entry) implements Comparable<Position> {

  @Override
  public int compareTo(Position other) {
    return ledger == other.ledger
        ? Long.compare(entry, other.entry)
        : Long.compare(ledger, other.ledger);
  }
}
