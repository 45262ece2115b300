// A small helper for parsing the lines of a trace without copying them.
#pragma once

#include <charconv>
#include <cstddef>
#include <string_view>

namespace plugsched {

// Consumes fixed text, numbers and words from the start of a line, or from its end (the methods
// with "Last" in their names). A match that fails consumes nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  std::string_view rest() const { return text_; }

  bool Take(std::string_view fixed) {
    if (!text_.starts_with(fixed)) return false;
    text_.remove_prefix(fixed.size());
    return true;
  }

  bool TakeLast(std::string_view fixed) {
    if (!text_.ends_with(fixed)) return false;
    text_.remove_suffix(fixed.size());
    return true;
  }

  template <class Whole>
  bool TakeNumber(Whole& number) {
    const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), number);
    if (error != std::errc()) return false;
    text_.remove_prefix(end - text_.data());
    return true;
  }

  // Consumes a number with no sign. Returns the number of digits, or 0 if there is no number.
  template <class Whole>
  size_t TakeLastNumber(Whole& number) {
    size_t start = text_.size();
    while (start > 0 && text_[start - 1] >= '0' && text_[start - 1] <= '9') --start;
    const size_t digits = text_.size() - start;
    if (!Scanner(text_.substr(start)).TakeNumber(number)) return 0;
    text_.remove_suffix(digits);
    return digits;
  }

  std::string_view TakeWord() {
    size_t length = 0;
    while (length < text_.size() && !IsBlank(text_[length])) ++length;
    const std::string_view word = text_.substr(0, length);
    text_.remove_prefix(length);
    return word;
  }

  std::string_view TakeLastWord() {
    size_t start = text_.size();
    while (start > 0 && !IsBlank(text_[start - 1])) --start;
    const std::string_view word = text_.substr(start);
    text_.remove_suffix(word.size());
    return word;
  }

  Scanner& SkipBlanks() {
    while (!text_.empty() && IsBlank(text_.front())) text_.remove_prefix(1);
    return *this;
  }

  Scanner& SkipLastBlanks() {
    while (!text_.empty() && IsBlank(text_.back())) text_.remove_suffix(1);
    return *this;
  }

 private:
  static bool IsBlank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

  std::string_view text_;
};

inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Scans what follows `key` in the line. Without the key the scanner is empty, so every match fails.
inline Scanner After(std::string_view key, std::string_view line) {
  const size_t at = line.find(key);
  return Scanner(at == std::string_view::npos ? "" : line.substr(at + key.size()));
}

}  // namespace plugsched
