package dev.hopover.sandbox;

/** A sandbox could not start or stop. The message is one line with the cause and the fix. */
public final class SandboxException extends RuntimeException {
  private static final long serialVersionUID = 1;

  SandboxException(String message) {
    super(message);
  }

  SandboxException(String message, Throwable cause) {
    super(message, cause);
  }
}
