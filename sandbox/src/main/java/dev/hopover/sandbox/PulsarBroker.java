package dev.hopover.sandbox;

import dev.hopover.sandbox.Ports.Use;
import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Pulsar standalone: broker, bookie and metadata store in one JVM with a classpath of its own. */
record PulsarBroker(Child process, Ports ports, Map<String, String> login) {
  static final String JARS_PROPERTY = "hopover.sandbox.pulsar";

  private static final List<String> JVM_OPTIONS =
      List.of(
          "-Xms256m",
          "-Xmx2g",
          "-XX:MaxDirectMemorySize=2g",
          "-XX:+UseParallelGC",
          "-XX:+ExitOnOutOfMemoryError",
          "-XX:+PerfDisableSharedMem",
          "-Djava.net.preferIPv4Stack=true",
          // On two cores the default is 1, and CompletableFuture then starts a thread for each
          // task.
          "-Djava.util.concurrent.ForkJoinPool.common.parallelism="
              + Math.max(2, Runtime.getRuntime().availableProcessors() - 1),
          "-Dio.netty.tryReflectionSetAccessible=true",
          "-Dlog4j2.configurationFile=log4j2.properties",
          "--add-opens=java.base/java.io=ALL-UNNAMED",
          "--add-opens=java.base/java.nio=ALL-UNNAMED",
          "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
          "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
          "--add-opens=java.base/jdk.internal.platform=ALL-UNNAMED",
          "--add-opens=java.base/sun.net=ALL-UNNAMED",
          "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
          "--add-opens=java.management/sun.management=ALL-UNNAMED");

  /** Warnings only: Pulsar logs a dozen lines for each new topic. */
  private static final String LOGGING =
      """
      appender.out.type = Console
      appender.out.name = out
      appender.out.layout.type = PatternLayout
      appender.out.layout.pattern = %d %-5p %c{1} %m%n
      rootLogger = WARN, out
      """;

  /** The folder of the broker's jars. */
  static Path jars() throws IOException {
    String folder = System.getProperty(JARS_PROPERTY, "");
    if (folder.isEmpty() || Folders.list(Path.of(folder), ".*pulsar-broker.*\\.jar").isEmpty()) {
      throw new SandboxException(
          "Pulsar's jars are not at -D%s=%s: run \"mvn compile\" and point that property at %s"
              .formatted(JARS_PROPERTY, folder, "sandbox/pulsar-broker/target/lib"));
    }
    return Path.of(folder).toAbsolutePath();
  }

  static PulsarBroker launch(
      Path jars, Path brokers, Ports ports, Map<String, String> settings, Supervisor supervisor)
      throws IOException {
    BrokerHome home = BrokerHome.create(brokers, "pulsar");
    home.configure("standalone.conf", configuration(ports), settings);
    home.write("log4j2.properties", LOGGING);

    List<String> line = new ArrayList<>();
    line.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    line.addAll(JVM_OPTIONS);
    Stream.of(System.getenv().getOrDefault("HOPOVER_PULSAR_OPTS", "").split("\\s+"))
        .filter(option -> !option.isEmpty())
        .forEach(line::add);
    line.addAll(
        List.of(
            "--class-path=" + jars.resolve("*"),
            "org.apache.pulsar.PulsarStandaloneStarter",
            "--config=standalone.conf",
            "--no-functions-worker",
            "--no-stream-storage",
            // Relative, because the bookie cannot parse a URL with a space in it.
            "--metadata-url=rocksdb:data/metadata",
            "--bookkeeper-dir=data/bookkeeper",
            "--bookkeeper-port=" + ports.of(Use.BOOKIE)));
    ProcessBuilder command = home.command(line);
    // Otherwise every killed broker leaves a copy of RocksDB's library in the temporary directory.
    command.environment().put("ROCKSDB_SHAREDLIB_DIR", home.path().toString());
    // With authentication on, the sandbox signs in as the broker does to itself.
    String own = settings.getOrDefault("brokerClientAuthenticationParameters", "");
    Map<String, String> login =
        own.startsWith("token:")
            ? Map.of("Authorization", own.replaceFirst("token:", "Bearer "))
            : Map.of();
    return new PulsarBroker(
        supervisor.serve("Pulsar", command, home.file("pulsar.log")), ports, login);
  }

  String service() {
    return "pulsar://" + ports.address(Use.PULSAR);
  }

  String admin() {
    return "http://" + ports.address(Use.ADMIN);
  }

  /** A first start ends by creating the default namespace; a later one has it from the outset. */
  boolean isReady() {
    return Probe.get(admin() + "/admin/v2/brokers/ready", login).isPresent()
        && Probe.get(admin() + "/admin/v2/namespaces/public/default", login).isPresent();
  }

  private static String configuration(Ports ports) throws IOException {
    String loopback = NetworkInterface.getByInetAddress(Ports.host()).getName();
    return """
        clusterName=standalone
        bindAddress=%1$s
        advertisedAddress=%1$s
        brokerServicePort=%2$s
        webServicePort=%3$s
        # The DNS socket of the client inside the broker.
        brokerClient_dnsLookupBindAddress=%1$s

        # The bookie ignores bindAddress, and would listen on every interface.
        listeningInterface=%4$s
        allowLoopback=true
        # Without this it ignores the port that it is given.
        allowEphemeralPorts=true

        # One broker and one bookie.
        managedLedgerDefaultEnsembleSize=1
        managedLedgerDefaultWriteQuorum=1
        managedLedgerDefaultAckQuorum=1
        loadBalancerEnabled=false

        # With a separate dispatch thread, a read that ends during a replay can start that replay
        # again, and so deliver a delayed or nacked message twice.
        dispatcherDispatchMessagesInSubscriptionThread=false

        # A small share of a machine whose disk may be nearly full.
        journalSyncData=false
        journalMaxGroupWaitMSec=1
        dbStorage_writeCacheMaxSizeMb=64
        dbStorage_readAheadCacheMaxSizeMb=64
        diskUsageThreshold=0.9999
        diskUsageWarnThreshold=0.9999
        diskUsageLwmThreshold=0.9999
        """
        .formatted(Ports.HOST, ports.of(Use.PULSAR), ports.of(Use.ADMIN), loopback);
  }
}
