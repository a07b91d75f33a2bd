package dev.hopover;

import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A failure that a user can act on. Its message is one line with the cause and the fix. */
public abstract class HopoverException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  @FormatMethod
  protected HopoverException(
      @Nullable Throwable cause, String format, @Nullable Object... arguments) {
    super(Words.printable(String.format(Locale.ROOT, format, arguments)), cause);
  }

  /** The innermost explanation in a chain of causes, on one line. */
  public static String reason(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    String message =
        requireNonNullElse(root.getMessage(), "").strip().lines().findFirst().orElse("");
    // These carry only a name, which says nothing without the exception's.
    boolean bare =
        root instanceof java.nio.file.FileSystemException
            || root instanceof java.net.UnknownHostException;
    return bare || message.isEmpty()
        ? (root.getClass().getSimpleName() + " " + message).strip()
        : message;
  }
}
