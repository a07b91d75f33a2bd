package dev.hopover.sandbox;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A RabbitMQ and the Erlang that runs it.
 *
 * @param plugins the folder of RabbitMQ's Erlang applications, the broker itself among them
 * @param libraries folders of shared libraries that the machine lacks
 */
record RabbitInstallation(Path erl, Path plugins, List<Path> libraries) {
  static final String HOW_TO_INSTALL =
      "install RabbitMQ 3.10 or later (\"brew install rabbitmq\", \"dnf install rabbitmq-server\")"
          + " and put rabbitmq-server and erl on PATH";

  /** The machine's installation, or else Debian's packages in the cache. */
  static RabbitInstallation locate(Supervisor supervisor) throws IOException, InterruptedException {
    Optional<RabbitInstallation> installed = on(SearchPath.system(), List.of());
    if (installed.isPresent()) {
      return installed.get();
    }
    Path root = new DebianPackages(supervisor).unpacked();
    List<Path> libraries = Folders.list(root.resolve("usr/lib"), ".*-linux-.*");
    return on(new SearchPath(List.of(root.resolve("usr/bin"))), libraries)
        .orElseThrow(() -> new SandboxException("The cached RabbitMQ is damaged: delete " + root));
  }

  Path epmd() throws IOException {
    return erl.toRealPath().resolveSibling("epmd");
  }

  void addLibraries(Map<String, String> environment) {
    environment.put("ERL_LIBS", plugins.toString());
    for (Path folder : libraries) {
      environment.merge(
          "LD_LIBRARY_PATH", folder.toString(), (old, more) -> old + File.pathSeparator + more);
    }
  }

  private static Optional<RabbitInstallation> on(SearchPath path, List<Path> libraries)
      throws IOException {
    Optional<Path> erl = path.find("erl");
    if (erl.isEmpty()) {
      return Optional.empty();
    }
    for (Path folder : path.folders()) {
      // Linux packages put only a wrapper on PATH, in sbin, which ordinary users may not have.
      for (String name : List.of("rabbitmq-server", "../lib/rabbitmq/bin/rabbitmq-server")) {
        Path script = folder.resolve(name);
        if (Files.isRegularFile(script)) {
          Path plugins = script.toRealPath().resolveSibling("../plugins").normalize();
          if (!Folders.list(plugins, "rabbit-\\d.*").isEmpty()) {
            return Optional.of(new RabbitInstallation(erl.get(), plugins, libraries));
          }
        }
      }
    }
    return Optional.empty();
  }
}
