package dev.hopover;

import com.google.errorprone.annotations.FormatMethod;
import org.jspecify.annotations.Nullable;

/** A broker or a store that could not be reached, read or written. */
public final class UnreachableException extends HopoverException {
  private static final long serialVersionUID = 1L;

  @FormatMethod
  public UnreachableException(
      @Nullable Throwable cause, String format, @Nullable Object... arguments) {
    super(cause, format, arguments);
  }
}
