package dev.hopover.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.Broker;
import dev.hopover.config.Config;
import dev.hopover.consumer.DualConsumer;
import dev.hopover.publisher.DualPublisher;
import dev.hopover.publisher.Message;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * A publisher or a consumer as a process of its own. It logs what it does outside Hopover, one line
 * at a time: the message's id, the broker, and the payload.
 */
final class FleetService {
  static final List<String> CUSTOMERS = List.of("acme", "beta", "cargo", "delta");
  static final String PAYLOAD = "real";

  private FleetService() {}

  /** Takes "publish" or "consume", and the configuration. SIGTERM stops it gracefully. */
  @SuppressWarnings("FutureReturnValueIgnored") // Only confirms are logged.
  public static void main(String[] arguments) throws InterruptedException {
    Config config = Config.load(Path.of(arguments[1]));
    if (arguments[0].equals("consume")) {
      DualConsumer consumer =
          DualConsumer.builder(config)
              .handle(
                  "email",
                  message ->
                      log(message.id(), message.broker(), new String(message.payload(), UTF_8)))
              .start();
      Runtime.getRuntime().addShutdownHook(new Thread(consumer::close));
      return;
    }
    DualPublisher publisher = DualPublisher.builder(config).open();
    Runtime.getRuntime().addShutdownHook(new Thread(publisher::close));
    for (int i = 0; ; i++) {
      publisher
          .publish(
              Message.to("email", CUSTOMERS.get(i % CUSTOMERS.size()))
                  .payload(PAYLOAD.getBytes(UTF_8))
                  .delay(Duration.ofMillis(i % 7 == 0 ? 500 : 0))
                  .build())
          .thenAccept(
              confirmed ->
                  log(confirmed.messageId(), confirmed.broker(), confirmed.stage().toString()));
      Thread.sleep(25);
    }
  }

  private static void log(String id, Broker broker, String detail) {
    System.out.print(id + " " + broker.name() + " " + detail + "\n");
    System.out.flush();
  }
}
