package dev.hopover.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.hopover.BadInputException;
import dev.hopover.Stage;
import dev.hopover.flags.Flip;
import dev.hopover.migration.flips.FlipOutcome;
import dev.hopover.migration.progress.Aftermath;
import dev.hopover.migration.progress.Leftover;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "rollback",
    description = "Return to shadow. It needs no evidence, and no Pulsar.",
    footer = "%nExample: hopover flags rollback --all --reason \"Pulsar is down\"")
final class RollbackCommand extends FlipCommand {
  @Parameters(arity = "0..1", paramLabel = "CUSTOMER")
  @Nullable String customer;

  @Option(names = "--all", description = "Every customer who is past shadow, and the default.")
  boolean all;

  @Override
  public Integer call() throws InterruptedException {
    if (all == (customer != null)) {
      throw new BadInputException("give a customer or --all; see 'hopover flags rollback --help'");
    }
    FlipOutcome outcome = flipper().rollBack(customer, request(Stage.SHADOW, false));
    // At once, since the rest waits for a Pulsar that may be down.
    printText(text(outcome));
    Aftermath aftermath = dryRun ? null : Aftermath.of(config(), route, customer);
    print(
        new Result(outcome.flips(), outcome.refusals(), dryRun, aftermath),
        () -> aftermath == null ? "" : text(aftermath));
    return exit(outcome);
  }

  private static String text(Aftermath aftermath) {
    List<String> lines = new ArrayList<>();
    List<Leftover> stranded = aftermath.stranded();
    if (stranded == null) {
      lines.add(
          "What is stranded on Pulsar is unknown. It stays there; 'hopover flags list' counts it once Pulsar answers.");
    } else if (stranded.isEmpty()) {
      lines.add("Nothing is stranded on Pulsar.");
    } else {
      lines.addAll(
          some(
              stranded,
              left ->
                  "Stranded on Pulsar: %s of %s on %s"
                      .formatted(
                          left.amount(),
                          requireNonNullElse(left.customer(), "shared topics"),
                          left.route())));
      lines.add(
          "Let Pulsar's consumers take these, or bring them back with 'hopover drain CUSTOMER --to rabbitmq'.");
    }
    lines.addAll(
        some(
            aftermath.behind(),
            publisher ->
                "Has not seen the flip: %s (journal %s), last heard at %s"
                    .formatted(publisher.process(), publisher.journal(), publisher.lastHeard())));
    lines.add(
        aftermath.publishers() == 0
            ? "The evidence shows no running publisher, so none is known to have seen the flip."
            : "Publishers that have seen the flip: %d of %d."
                .formatted(
                    aftermath.publishers() - aftermath.behind().size(), aftermath.publishers()));
    lines.addAll(aftermath.notes());
    return String.join("\n", lines);
  }

  record Result(
      List<Flip> flips,
      List<FlipOutcome.Refusal> refusals,
      boolean dryRun,
      @JsonUnwrapped @Nullable Aftermath aftermath) {}
}
