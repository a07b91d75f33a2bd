package dev.hopover.migration.flips;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hopover.BadInputException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CustomerFileTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "UTF-8, '', \\n",
    "UTF-8, \uFEFF, \\r\\n",
    "UTF-16LE, \uFEFF, \\r\\n",
    "UTF-16BE, \uFEFF, \\r"
  })
  void everyWayOfSavingGivesTheSameCustomers(String charset, String mark, String lineEnd)
      throws IOException {
    String text =
        mark
            + String.join(
                lineEnd.translateEscapes(),
                "sep=,",
                "# Wave 1, from billing",
                "Customer ID",
                "\"\"",
                "acme",
                "",
                " Müller\t",
                "Smith, Jones",
                "\"say \"\"hi\"\", Inc\"",
                "\"#1\"",
                "");

    assertThat(read(text.getBytes(Charset.forName(charset))))
        .containsExactly("acme", "Müller", "Smith, Jones", "say \"hi\", Inc", "#1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "ISO-8859-1|Müller|UTF-8",
        "UTF-16LE|acme|:1: it is not text",
        "UTF-8|\\nacme,12\\nbeta,7|:2: the file has several columns",
        "UTF-8|Wave 1\\nacme,12\\nbeta,7|:2: the file has several columns",
        "UTF-8|acme\\n#beta|:2: this could be a name or a comment",
        "UTF-8|\"acme\\nltd\"|:1: the line does not end with its closing quote",
        "UTF-8|\\n|names no customer"
      })
  void aFileThatWouldNameTheWrongCustomersIsRefused(String charset, String text, String complaint) {
    assertThatThrownBy(() -> read(text.translateEscapes().getBytes(Charset.forName(charset))))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(complaint);
  }

  private List<String> read(byte[] content) throws IOException {
    return CustomerFile.read(Files.write(directory.resolve("customers.txt"), content));
  }
}
