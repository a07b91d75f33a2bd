package dev.hopover.migration.backlog;

/** A subscription on a topic, or on one partition of it. */
record Subscription(String topic, String name) {}
