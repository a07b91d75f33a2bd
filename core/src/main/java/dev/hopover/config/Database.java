package dev.hopover.config;

import dev.hopover.BadInputException;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A PostgreSQL database, by a JDBC URL that may hold a password. */
public record Database(String url) {
  private static final String FORM =
      "(jdbc:)?postgres(ql)?://(?:([^:@/?]*)(?::([^@/?]*))?@)?([^@/?]+/[^@/?]+)(?:\\?(.*))?";

  private static final String LOOPBACK = "(localhost|127(\\.\\d+){3}|\\[::1])(:\\d+)?/.*";

  static boolean isMeant(String text) {
    return text.startsWith("jdbc:") || text.contains("://");
  }

  /** Reads a JDBC URL, or one as psql takes it. */
  public static Database parse(String text) {
    Matcher form = Pattern.compile(FORM).matcher(text);
    if (!form.matches()) {
      throw new BadInputException(
          "the address is not of the form postgresql://user:password@host:5432/database; percent-encode special characters in a password");
    }
    StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");

    Optional.ofNullable(form.group(3)).ifPresent(user -> query.add("user=" + inQuery(user)));
    Optional.ofNullable(form.group(4))
        .ifPresent(password -> query.add("password=" + inQuery(password)));
    Optional.ofNullable(form.group(6)).ifPresent(query::add);
    // The driver would take any server for the database, and give it the password.
    if (!form.group(5).matches(LOOPBACK) && !query.toString().matches(".*[?&]ssl(mode)?=.*")) {
      query.add("sslmode=verify-full");
    }
    Database database = new Database("jdbc:postgresql://" + form.group(5) + query);
    if (text.matches(".*%(?!\\p{XDigit}{2}).*")) {
      // The driver would log the whole address.
      throw new BadInputException("the address of %s has a stray %%; write it as %%25", database);
    }
    return database;
  }

  /** These two mean something in a query, and nothing before the host. */
  private static String inQuery(String text) {
    return text.replace("+", "%2B").replace("&", "%26");
  }

  /** The address without its credentials. */
  @Override
  public String toString() {
    return url.replaceFirst("^jdbc:", "").replaceFirst("\\?.*", "");
  }
}
