package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.config.Config;
import dev.hopover.consumer.DualConsumer;
import dev.hopover.consumer.Incoming;
import dev.hopover.publisher.DualPublisher;
import dev.hopover.publisher.Message;
import java.nio.file.Path;
import java.util.concurrent.CompletionException;

/** Publishes ten mails a second for each customer that it is given, and prints those it handles. */
public final class EmailService {
  private EmailService() {}

  public static void main(String[] customers) throws InterruptedException {
    Config config = Config.load(Path.of("hopover.yaml"));
    DualPublisher publisher = DualPublisher.builder(config).open();
    DualConsumer consumer =
        DualConsumer.builder(config).handle("email", EmailService::send).start();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  consumer.close();
                  publisher.close();
                }));

    for (long mail = 1; ; mail++) {
      for (String customer : customers) {
        byte[] text = ("mail " + mail).getBytes(UTF_8);
        try {
          publisher.publish(Message.to("email", customer).payload(text).build()).join();
        } catch (CompletionException e) {
          System.err.println("Not confirmed: " + e.getCause().getMessage());
        }
      }
      Thread.sleep(100);
    }
  }

  private static void send(Incoming mail) {
    System.out.println(
        mail.customer() + ": " + new String(mail.payload(), UTF_8) + " from " + mail.broker());
  }
}
