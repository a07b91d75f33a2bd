package dev.hopover;

import com.google.errorprone.annotations.FormatMethod;
import org.jspecify.annotations.Nullable;

/** A configuration, argument or message that cannot be used as it is. */
public final class BadInputException extends HopoverException {
  private static final long serialVersionUID = 1L;

  @FormatMethod
  public BadInputException(String format, @Nullable Object... arguments) {
    super(null, format, arguments);
  }
}
