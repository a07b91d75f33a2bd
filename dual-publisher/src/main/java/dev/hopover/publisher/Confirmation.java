package dev.hopover.publisher;

import dev.hopover.Broker;
import dev.hopover.Stage;

/**
 * A broker has stored a message's live copy.
 *
 * @param messageId the id in the stamps of both copies
 * @param broker the stage's live broker, or RabbitMQ if a message in cutover fell back to it
 */
public record Confirmation(String messageId, Stage stage, Broker broker) {}
