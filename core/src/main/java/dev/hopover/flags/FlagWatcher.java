package dev.hopover.flags;

import static java.util.Objects.requireNonNull;

import dev.hopover.HopoverException;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.togglz.core.repository.StateRepository;

/**
 * Keeps a snapshot of the flags current, off the calling thread. It never falls back to the default
 * stage, which would send a migrated customer to a queue that nobody reads.
 */
public final class FlagWatcher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FlagWatcher.class);
  private static final Duration REFRESH = Duration.ofMillis(200);

  private final Supplier<Flags> source;
  private final Path snapshotFile;
  private final Threads.Repeating refresher;
  private volatile Flags flags;
  private @Nullable Flags saved;
  private boolean failing;

  private FlagWatcher(Config config, Supplier<Flags> source) {
    this.source = source;
    snapshotFile = savedSnapshot(config);
    flags = firstFlags(source, snapshotFile, config.flagsFallback());
    refresher = Threads.repeat("flags", REFRESH, this::refresh);
  }

  public static FlagWatcher watch(Config config) {
    return new FlagWatcher(config, FlagStore.of(config)::read);
  }

  public static FlagWatcher watch(Config config, StateRepository repository) {
    return new FlagWatcher(
        config,
        () -> {
          try {
            return Features.read(repository);
          } catch (RuntimeException e) {
            throw new UnreachableException(
                e, "cannot read flags from the Togglz repository (%s)", HopoverException.reason(e));
          }
        });
  }

  static Path savedSnapshot(Config config) {
    return config.evidence().resolve("flags.snapshot");
  }

  public Flags current() {
    return flags;
  }

  @Override
  public void close() {
    refresher.close();
  }

  private static Flags firstFlags(
      Supplier<Flags> source, Path snapshotFile, @Nullable Path fallback) {
    try {
      return source.get();
    } catch (UnreachableException failure) {
      for (Path file : fallback == null ? List.of(snapshotFile) : List.of(snapshotFile, fallback)) {
        try {
          Flags standIn = new FileFlagStore(file, snapshotFile).read();
          LOG.warn("Starting from {}: {}", file, failure.getMessage());
          return standIn;
        } catch (UnreachableException alsoFailed) {
          failure.addSuppressed(alsoFailed);
        }
      }
      throw failure;
    }
  }

  private void refresh() {
    try {
      flags = source.get();
      if (!flags.equals(saved)) {
        Files.createDirectories(requireNonNull(snapshotFile.toAbsolutePath().getParent()));
        new FlagsFile(flags, 0).write(snapshotFile);
        saved = flags;
      }
      failing = false;
    } catch (UnreachableException | IOException e) {
      if (!failing) {
        LOG.warn(
            "Cannot refresh or save the flags; the last good ones stay in use: {}", e.getMessage());
      }
      failing = true;
    }
  }
}
