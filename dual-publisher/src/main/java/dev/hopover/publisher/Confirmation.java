package dev.hopover.publisher;

import dev.hopover.Stage;

/**
 * The live broker has stored a message.
 *
 * @param messageId the id in the stamps of both copies
 */
public record Confirmation(String messageId, Stage stage) {}
