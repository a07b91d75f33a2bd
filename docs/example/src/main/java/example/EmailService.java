package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.config.Config;
import dev.hopover.consumer.DualConsumer;
import dev.hopover.consumer.Incoming;
import dev.hopover.publisher.DualPublisher;
import dev.hopover.publisher.Message;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Publishes ten mails a second for each customer that it is given, and prints those it handles. */
public final class EmailService {
  private EmailService() {}

  public static void main(String[] customers) throws InterruptedException {
    Config config = Config.load(Path.of("hopover.yaml"));
    DualPublisher publisher = DualPublisher.builder(config).open();
    DualConsumer consumer =
        DualConsumer.builder(config).handle("email", EmailService::send).start();
    CountDownLatch stop = new CountDownLatch(1);
    CompletableFuture<Boolean> closed = new CompletableFuture<>();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  stop.countDown();
                  closed.join();
                }));

    try (publisher;
        consumer) {
      for (long mail = 1; !stop.await(100, TimeUnit.MILLISECONDS); mail++) {
        for (String customer : customers) {
          publish(publisher, customer, "mail " + mail);
        }
      }
    } finally {
      closed.complete(true);
    }
  }

  private static void publish(DualPublisher publisher, String customer, String text) {
    try {
      publisher.publish(Message.to("email", customer).payload(text.getBytes(UTF_8)).build()).join();
    } catch (CompletionException e) {
      System.err.println("Not confirmed: " + e.getCause().getMessage());
    }
  }

  private static void send(Incoming mail) {
    System.out.println(
        mail.customer() + ": " + new String(mail.payload(), UTF_8) + " from " + mail.broker());
  }
}
