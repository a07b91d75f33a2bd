package dev.hopover.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description = "Print a completion script for bash or zsh.",
    footer = "%nExample: source <(hopover completion)")
final class CompletionCommand extends Subcommand {
  @Override
  public Integer call() {
    printText(AutoComplete.bash("hopover", Hopover.commandLine("")));
    return Exit.DONE;
  }
}
