package dev.hopover.benchmarks;

import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The least that picocli can do. */
@Command(name = "empty", mixinStandardHelpOptions = true)
public final class EmptyProgram {
  private EmptyProgram() {}

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new EmptyProgram()).execute(arguments));
  }
}
