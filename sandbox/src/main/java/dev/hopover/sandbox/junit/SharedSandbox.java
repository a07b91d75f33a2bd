package dev.hopover.sandbox.junit;

import dev.hopover.sandbox.Endpoints;
import dev.hopover.sandbox.Sandbox;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Resolves an {@link Endpoints} parameter to one sandbox that all tests of a run share. It starts
 * on first use and is stopped and deleted after the last test. A test that harms a broker should
 * start a {@link Sandbox} of its own.
 */
public final class SharedSandbox implements ParameterResolver {
  private static final Namespace NAMESPACE = Namespace.create(SharedSandbox.class);

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Endpoints.class;
  }

  @Override
  public Endpoints resolveParameter(ParameterContext parameter, ExtensionContext context) {
    // JUnit closes what the root store holds when the run ends.
    return context
        .getRoot()
        .getStore(NAMESPACE)
        .computeIfAbsent(
            Sandbox.class, key -> Sandbox.startTemporary(Sandbox.Settings.NONE), Sandbox.class)
        .endpoints();
  }
}
