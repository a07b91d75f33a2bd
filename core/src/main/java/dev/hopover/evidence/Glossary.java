package dev.hopover.evidence;

import dev.hopover.Lane;
import java.util.ArrayList;
import java.util.List;

/** The names, lists and lanes that one file has defined so far, by their numbers. */
final class Glossary {
  final int number;
  final List<String> words = new ArrayList<>();
  final List<List<String>> lists = new ArrayList<>();
  final List<Lane> lanes = new ArrayList<>();

  Glossary(int number) {
    this.number = number;
  }
}
