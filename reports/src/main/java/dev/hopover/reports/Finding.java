package dev.hopover.reports;

import dev.hopover.Broker;

/**
 * Something that the evidence shows.
 *
 * @param kind a fixed name, for programs
 * @param fault false for what is expected, and only worth knowing
 */
public record Finding(
    String kind, boolean fault, Broker broker, String what, String cause, String nextStep) {}
