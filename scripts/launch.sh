# Starts the command, from a checkout or from a package. The caller sets classpath, jvm_options, pulsar and archive.

fail() {
  echo "hopover: $*" >&2
  exit 2
}

java=${JAVA_HOME:+$JAVA_HOME/bin/}java
command -v "$java" >/dev/null || fail "Java is not installed; install JDK 17 or later"

# Commands start sooner with an archive of their classes, and work without one.
archive_classes() {
  local empty
  empty=$(mktemp -d) || return 0
  (cd "$empty" && "$java" "@$jvm_options" -XX:ArchiveClassesAtExit=classes.jsa -cp "$classpath" dev.hopover.cli.Warmup &&
    mv classes.jsa "$archive.$$" && mv -f "$archive.$$" "$archive") >/dev/null 2>&1 </dev/null || : >"$archive"
  rm -rf "$empty"
}

launch() {
  # Under an ASCII locale, or one that is not installed, Java garbles its non-ASCII arguments.
  case $(locale charmap 2>&1) in
    *ANSI* | *ASCII* | *locale:*) export LC_ALL=C.UTF-8 ;;
  esac

  local options=("@$jvm_options" "-Dhopover.sandbox.pulsar=$pulsar")
  [[ ! -s $archive ]] || options+=("-XX:SharedArchiveFile=$archive" '-Xlog:cds*=off')
  # The optimising compiler pays off only in long work. Beside brokers, deep inlining costs it more than it saves.
  case ${1:-} in
    report | serve | export | trace | flags) ;;
    run | shadow | mirror | drain | replay) options+=(-XX:MaxInlineLevel=5 -XX:InlineSmallCode=800 -XX:FreqInlineSize=80) ;;
    *) options+=(-XX:TieredStopAtLevel=1) ;;
  esac

  # shellcheck disable=SC2086 # JAVA_OPTS holds several words.
  exec "$java" "${options[@]}" ${JAVA_OPTS:-} -cp "$classpath" dev.hopover.cli.Hopover "$@"
}
