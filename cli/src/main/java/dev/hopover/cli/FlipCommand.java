package dev.hopover.cli;

import static java.util.Objects.requireNonNullElse;

import dev.hopover.Stage;
import dev.hopover.Words;
import dev.hopover.config.Quantities;
import dev.hopover.flags.Flip;
import dev.hopover.migration.flips.FlipOutcome;
import dev.hopover.migration.flips.FlipRequest;
import dev.hopover.migration.flips.Flipper;
import java.time.Clock;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The flags commands that change stages. */
abstract class FlipCommand extends Subcommand {
  @Option(names = "--route", paramLabel = "R", description = "Only this route (default: all).")
  @Nullable String route;

  @Option(names = "--force", description = "Override the gates, on the record. Needs --reason.")
  boolean force;

  @Option(names = "--reason", paramLabel = "TEXT", description = "Why, for the history.")
  String reason = "";

  static String forcing(Flip flip) {
    return !flip.forced()
        ? ""
        : flip.overridden().isEmpty()
            ? " [forced]"
            : " [forced past " + String.join("; ", flip.overridden()) + "]";
  }

  Flipper flipper() {
    return new Flipper(config(), Clock.systemUTC());
  }

  FlipRequest request(Stage to) {
    String who = requireNonNullElse(System.getenv("HOPOVER_USER"), System.getProperty("user.name"));
    return new FlipRequest(to, route, who, reason, force);
  }

  int report(FlipOutcome outcome) {
    StringJoiner text = new StringJoiner("\n").setEmptyValue("Nothing to change.");
    outcome
        .flips()
        .forEach(
            flip ->
                text.add(
                    Words.printable(
                        "%s%s: %s -> %s%s"
                            .formatted(
                                flip.customer() == null ? "" : flip.customer() + " on ",
                                flip.route(),
                                flip.from(),
                                flip.to(),
                                forcing(flip)))));
    outcome.refusals().forEach(refusal -> text.add("Refused: " + refusal));
    print(outcome, text::toString);
    return outcome.refusals().isEmpty() ? Exit.DONE : Exit.FAILED;
  }

  @Command(
      name = "set",
      description = "Put a customer in a stage. Going forward into cutover or pulsar is gated.",
      footer = "%nExample: hopover flags set acme shadow --route email")
  static final class SetStage extends FlipCommand {
    @Parameters(index = "0", paramLabel = "CUSTOMER")
    String customer = "";

    @Parameters(
        index = "1",
        paramLabel = "STAGE",
        description = "rabbitmq, shadow, cutover or pulsar.")
    Stage stage = Stage.RABBITMQ;

    @Override
    public Integer call() throws InterruptedException {
      return report(flipper().set(List.of(customer), request(stage)));
    }
  }

  @Command(
      name = "rollout",
      description =
          "Move a percentage of customers into shadow, or those of it who pass into cutover or pulsar.",
      footer = "%nExample: hopover flags rollout shadow 10")
  static final class Rollout extends FlipCommand {
    @Parameters(index = "0", paramLabel = "STAGE", description = "shadow, cutover or pulsar.")
    Stage stage = Stage.SHADOW;

    @Parameters(index = "1", paramLabel = "PERCENT", description = "From 0 to 100.")
    String percent = "";

    @Override
    public Integer call() throws InterruptedException {
      return report(flipper().rollout(Quantities.percent(percent), request(stage)));
    }
  }
}
