package dev.hopover.config;

import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.pulsar.common.util.SecurityUtility;
import org.jspecify.annotations.Nullable;

/**
 * PEM files for a broker's TLS addresses. Certificates and host names are always verified.
 *
 * @param ca whom to trust; null for the JVM's trust store
 * @param certificate Hopover's own, for mutual TLS
 * @param key the certificate's, as unencrypted PKCS#8
 */
public record Tls(@Nullable Path ca, @Nullable Path certificate, @Nullable Path key) {
  public static final Tls DEFAULT = new Tls(null, null, null);

  public Tls {
    if ((certificate == null) != (key == null)) {
      throw new BadInputException("a certificate and its key go together; name both");
    }
  }

  /** Reads the files anew, so that a new connection has a renewed certificate. */
  public SSLContext context() {
    try {
      if (equals(DEFAULT)) {
        return SSLContext.getDefault();
      }
      X509Certificate[] trusted = SecurityUtility.loadCertificatesFromPemFile(text(ca));
      X509Certificate[] own = SecurityUtility.loadCertificatesFromPemFile(text(certificate));
      PrivateKey privateKey = SecurityUtility.loadPrivateKeyFromPemFile(text(key));
      if ((ca != null && trusted.length == 0)
          || (certificate != null && (own.length == 0 || privateKey == null))) {
        throw new GeneralSecurityException("a file is empty");
      }
      return SecurityUtility.createSslContext(false, trusted, own, privateKey);
    } catch (GeneralSecurityException e) {
      throw new BadInputException(
          "cannot use %s (%s); they have to be PEM, and a key PKCS#8, as 'openssl pkcs8 -topk8 -nocrypt' writes it",
          Stream.of(ca, certificate, key).filter(Objects::nonNull).toList(),
          HopoverException.reason(e));
    }
  }

  /** A file as Pulsar's clients take it. */
  public static @Nullable String text(@Nullable Path file) {
    return file == null ? null : file.toString();
  }
}
