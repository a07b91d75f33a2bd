package dev.hopover.names;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.BadInputException;
import dev.hopover.Role;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A route's Pulsar topics. Any values give a legal name, and different values different names.
 *
 * @param namespace tenant and namespace, such as {@code marketing/email}
 */
public record TopicTemplate(String namespace, Template name) {
  private static final String SCHEME = "persistent://";
  private static final String SHADOW_SUFFIX = "-shadow";
  private static final String PARTITION = "-partition-";
  private static final int MAX_VALUE_LENGTH = 120;
  private static final Pattern FORM = Pattern.compile("(?:persistent://)?([^/]+/[^/]+)/([^/]+)");
  private static final Pattern NAMESPACE = Pattern.compile("[\\w=:.-]+/[\\w=:.-]+");
  private static final Pattern LITERAL = Pattern.compile("[\\w.-]*");

  /** What Pulsar reads as a partition, a system topic, a retry or dead-letter topic, or a path. */
  private static final Pattern RESERVED =
      Pattern.compile("(?<=-)p(?=artition(?:-|$))|(?<=_)_|(?<=-)(?:D(?=LQ)|R(?=ETRY))|^\\.");

  public static TopicTemplate parse(String text) {
    Matcher form = FORM.matcher(text);
    if (!form.matches()) {
      throw new BadInputException(
          "'%s' is not of the form persistent://tenant/namespace/topic", text);
    }
    String namespace = form.group(1);
    if (!NAMESPACE.matcher(namespace).matches()) {
      throw new BadInputException(
          "the tenant and namespace in '%s' may hold only letters, digits and _ - = : . and no variables",
          text);
    }
    if (namespace.endsWith(SHADOW_SUFFIX)) {
      throw new BadInputException(
          "namespaces that end in %s hold shadow copies; name the live one", SHADOW_SUFFIX);
    }
    Template name = Template.parse(form.group(2));
    for (int i = 0; i < name.literals().size(); i++) {
      String literal = name.literals().get(i);
      if (!LITERAL.matcher(literal).matches()
          || RESERVED.matcher(i == 0 ? literal : 'x' + literal).find()) {
        throw new BadInputException(
            "the topic name in '%s' may hold only letters, digits, variables and _ - . and none of -partition-, -DLQ, -RETRY, __ or a leading dot",
            text);
      }
      if (i > 0 && i < name.variables().size() && !literal.matches("[.-].*")) {
        throw new BadInputException(
            "put - or . after each variable but the last in '%s', so that two customers cannot share a topic",
            text);
      }
    }
    return new TopicTemplate(namespace, name);
  }

  public static String partition(String topic, int index) {
    return index < 0 ? topic : topic + PARTITION + index;
  }

  public String namespace(Role role) {
    return role == Role.LIVE ? namespace : namespace + SHADOW_SUFFIX;
  }

  public String render(Role role, Map<String, String> values) {
    String local = name.join(index -> encode(index, name.value(index, values)));
    // A reserved word can span a value and the text beside it, so it is broken up last.
    return SCHEME
        + namespace(role)
        + '/'
        + RESERVED.matcher(local).replaceAll(match -> escape(match.group().charAt(0)));
  }

  /** Matches all of the route's topics. Kept short: Pulsar pushes new topics only to short ones. */
  public Pattern pattern(Role role) {
    return pattern(role, index -> ".+");
  }

  /** Accepts the route's topics, and their partitions. */
  public Predicate<String> matcher(Role role) {
    return matcher(pattern(role));
  }

  /** Finds, among the topics and partitions, those that a customer's messages can go to. */
  public Function<String, List<String>> byCustomer(Role role, List<String> topics) {
    if (!name.variables().stream().allMatch(Template.CUSTOMER::equals)) {
      return customer -> topics.stream().filter(matcher(role, customer)).toList();
    }
    Map<String, List<String>> partitions =
        topics.stream().collect(Collectors.groupingBy(TopicTemplate::withoutPartition));
    return customer ->
        partitions.getOrDefault(render(role, Map.of(Template.CUSTOMER, customer)), List.of());
  }

  private Predicate<String> matcher(Role role, String customer) {
    IntFunction<String> valueAt =
        index ->
            name.variables().get(index).equals(Template.CUSTOMER)
                ? spellings(encode(index, customer))
                : isLast(index) ? ".+" : "[^" + separator(index) + "]+";
    return matcher(pattern(role, valueAt));
  }

  private static Predicate<String> matcher(Pattern pattern) {
    return topic -> pattern.matcher(withoutPartition(topic)).matches();
  }

  /** Whether a topic of the other template could be taken for one of this, or the reverse. */
  public boolean overlaps(TopicTemplate other) {
    if (!namespace.equals(other.namespace)) {
      return false;
    }
    if (name.variables().isEmpty()) {
      return other.matcher(Role.LIVE).test(toString());
    }
    if (other.name.variables().isEmpty()) {
      return other.overlaps(this);
    }
    return (prefix().startsWith(other.prefix()) || other.prefix().startsWith(prefix()))
        && (suffix().endsWith(other.suffix()) || other.suffix().endsWith(suffix()));
  }

  private Pattern pattern(Role role, IntFunction<String> valueAt) {
    List<String> literals = new ArrayList<>();
    for (String literal : name.literals()) {
      literals.add(literals.isEmpty() ? literal.replace(".", "\\.") : spellings(literal));
    }
    // Pulsar reads the namespace out of the pattern as plain text, so it stays unquoted.
    return Pattern.compile(
        SCHEME + namespace(role) + '/' + new Template(literals, name.variables()).join(valueAt));
  }

  /** A regex for the text, allowing for a character that was escaped to break a reserved word. */
  private static String spellings(String text) {
    StringBuilder regex = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char letter = text.charAt(i);
      String plain = letter == '.' ? "\\." : String.valueOf(letter);
      regex.append(
          "p_DR.".indexOf(letter) < 0 ? plain : "(?:" + plain + '|' + escape(letter) + ')');
    }
    return regex.toString();
  }

  private String encode(int index, String value) {
    StringBuilder encoded = new StringBuilder();
    for (byte unit : value.getBytes(UTF_8)) {
      boolean plain = unit > 0 && (Character.isLetterOrDigit(unit) || "_-.".indexOf(unit) >= 0);
      encoded.append(
          plain && (isLast(index) || unit != separator(index))
              ? String.valueOf((char) unit)
              : escape(unit));
    }
    return encoded.length() <= MAX_VALUE_LENGTH
        ? encoded.toString()
        : encoded.substring(0, MAX_VALUE_LENGTH / 2) + "==" + digest(value);
  }

  private static String digest(String value) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-256").digest(value.getBytes(UTF_8)), 0, 20);
    } catch (GeneralSecurityException e) {
      throw new AssertionError("every JDK has SHA-256", e);
    }
  }

  private static String escape(int unit) {
    return '=' + HexFormat.of().withUpperCase().toHexDigits((byte) unit);
  }

  private static String withoutPartition(String topic) {
    int suffix = topic.indexOf(PARTITION, topic.lastIndexOf('/'));
    return suffix < 0 ? topic : topic.substring(0, suffix);
  }

  private boolean isLast(int index) {
    return index == name.variables().size() - 1;
  }

  private char separator(int index) {
    return name.literals().get(index + 1).charAt(0);
  }

  private String prefix() {
    return name.literals().get(0);
  }

  private String suffix() {
    return name.literals().get(name.variables().size());
  }

  @Override
  public String toString() {
    return SCHEME + namespace + '/' + name;
  }
}
