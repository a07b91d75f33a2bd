package dev.hopover.benchmarks;

import java.util.Optional;
import java.util.logging.LogManager;
import org.apache.pulsar.client.admin.PulsarAdmin;

/**
 * Prints the messages in each topic's backlog, by the admin client's scan. Arguments: the admin
 * address, a namespace and a subscription.
 */
public final class AdminScan {
  private AdminScan() {}

  public static void main(String[] arguments) throws Exception {
    LogManager.getLogManager().reset();
    try (PulsarAdmin admin = PulsarAdmin.builder().serviceHttpUrl(arguments[0]).build()) {
      for (String topic : admin.topics().getList(arguments[1])) {
        System.out.println(
            topic
                + " "
                + admin
                    .topics()
                    .analyzeSubscriptionBacklog(
                        topic, arguments[2], Optional.empty(), Long.MAX_VALUE)
                    .getMessages());
      }
    }
    System.exit(0);
  }
}
