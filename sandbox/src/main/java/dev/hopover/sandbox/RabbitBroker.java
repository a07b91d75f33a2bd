package dev.hopover.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.sandbox.Ports.Use;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** A RabbitMQ node with the management plugin, and an epmd (Erlang's name server) of its own. */
record RabbitBroker(Child process, Ports ports, Path erl) {
  private static final String CREDENTIALS = "guest:guest";

  /**
   * What the rabbitmq-server script passes to erl, less the pinning of schedulers to cores. The
   * script itself breaks on a path with spaces, and stays between its caller and the broker.
   */
  private static final String ERL_ARGUMENTS =
      """
      -noinput -s rabbit boot -boot start_sasl +W w +B i
      +MBas ageffcbf +MHas ageffcbf +MBlmbcs 512 +MHlmbcs 512 +MMmcs 30
      +P 1048576 +t 5000000 +Q 65536 +e 50000 +sbwt none +sbwtdcpu none +sbwtdio none
      -syslog logger [] -syslog syslog_error_logger false
      -kernel prevent_overlapping_partitions false""";

  /**
   * The syslog client opens a socket although it is unused. And on SIGTERM, after the message
   * stores have closed, 3.10's management plugin waits five seconds for a reply that cannot come.
   */
  private static final String WORKAROUNDS =
      "-syslog protocol {rfc3164,udp,[{ip,{127,0,0,1}}]} -kernel shutdown_timeout 1000";

  /** In the environment, so that they also bind the short-lived nodes that RabbitMQ starts. */
  private static final String ERL_FLAGS =
      "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}";

  static RabbitBroker launch(
      RabbitInstallation installation,
      Path brokers,
      Ports ports,
      Map<String, String> settings,
      Supervisor supervisor)
      throws IOException, InterruptedException {
    BrokerHome home = BrokerHome.create(brokers, "rabbitmq");
    Map<String, String> environment = environment(home, ports, settings);

    ProcessBuilder epmd = home.command(List.of(installation.epmd().toString()));
    epmd.environment().putAll(environment);
    installation.addLibraries(epmd.environment());
    supervisor.await(
        supervisor.serve("epmd", epmd, home.file("epmd.log")),
        () -> Probe.accepts(ports.of(Use.EPMD)));

    List<String> line = new ArrayList<>(List.of(installation.erl().toString()));
    line.addAll(List.of(ERL_ARGUMENTS.split("\\s+")));
    line.addAll(List.of(WORKAROUNDS.split(" ")));
    ProcessBuilder node = home.command(line);
    node.environment().putAll(epmd.environment());
    return new RabbitBroker(
        supervisor.serve("RabbitMQ", node, home.file("rabbitmq.log")), ports, installation.erl());
  }

  /** A command that sets the share of the machine's memory past which the alarm is raised. */
  ProcessBuilder settingWatermark(double share) {
    String call =
        "ok = rpc:call(hopover@localhost, vm_memory_monitor, set_vm_memory_high_watermark, ["
            + share
            + "]), halt().";
    ProcessBuilder command =
        new ProcessBuilder(erl.toString(), "-noinput", "-sname", "control@localhost", "-eval", call)
            .directory(process.command().directory());
    command.environment().clear();
    command.environment().putAll(process.command().environment());
    return command;
  }

  String amqp() {
    return "amqp://" + CREDENTIALS + "@" + ports.address(Use.AMQP) + "/%2F";
  }

  String management() {
    return "http://" + ports.address(Use.MANAGEMENT);
  }

  /** The AMQP listener opens last, after the plugins. */
  boolean isReady() {
    String basic = "Basic " + Base64.getEncoder().encodeToString(CREDENTIALS.getBytes(UTF_8));
    String check = management() + "/api/health/checks/port-listener/" + ports.of(Use.AMQP);
    return Probe.get(check, Map.of("Authorization", basic)).isPresent()
        && Probe.accepts(ports.of(Use.AMQP));
  }

  /** Names every file, since each default is the machine's own, under /etc or /var. */
  private static Map<String, String> environment(
      BrokerHome home, Ports ports, Map<String, String> settings) throws IOException {
    Path configuration = home.configure("rabbitmq.conf", configuration(ports), settings);
    Path plugins =
        home.write("enabled_plugins", "[rabbitmq_management,rabbitmq_auth_mechanism_ssl].\n");
    return Map.ofEntries(
        Map.entry("ERL_FLAGS", ERL_FLAGS),
        Map.entry("ERL_EPMD_ADDRESS", Ports.HOST),
        Map.entry("ERL_EPMD_PORT", Integer.toString(ports.of(Use.EPMD))),
        Map.entry("RABBITMQ_DIST_PORT", Integer.toString(ports.of(Use.DISTRIBUTION))),
        Map.entry("RABBITMQ_NODENAME", "hopover@localhost"),
        Map.entry("RABBITMQ_CONFIG_FILE", configuration.toString()),
        Map.entry("RABBITMQ_CONFIG_FILES", home.file("conf.d").toString()),
        Map.entry("RABBITMQ_ADVANCED_CONFIG_FILE", home.file("advanced.config").toString()),
        Map.entry("RABBITMQ_CONF_ENV_FILE", home.file("rabbitmq-env.conf").toString()),
        Map.entry("RABBITMQ_ENABLED_PLUGINS_FILE", plugins.toString()),
        Map.entry("RABBITMQ_MNESIA_BASE", home.file("data").toString()),
        Map.entry("RABBITMQ_LOG_BASE", home.path().toString()),
        Map.entry("RABBITMQ_LOGS", "-"));
  }

  private static String configuration(Ports ports) {
    return """
        listeners.tcp.1 = %s
        management.tcp.ip = %s
        management.tcp.port = %s
        collect_statistics_interval = %s
        # The API shows a queue's figures only as often as it samples them, by default every 5 s.
        management.sample_retention_policies.global.minute = %5$s
        management.sample_retention_policies.basic.minute = %5$s
        management.sample_retention_policies.detailed.10 = %5$s
        log.console.use_colors = off
        """
        .formatted(
            ports.address(Use.AMQP),
            Ports.HOST,
            ports.of(Use.MANAGEMENT),
            Sandbox.STATISTICS_INTERVAL.toMillis(),
            Sandbox.STATISTICS_INTERVAL.toSeconds());
  }
}
