// The tree that a TOML or JSON file is parsed into. The readers of workloads and machines work on
// this tree, so they need not include the parsers' heavy headers.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/text.h"

namespace plugsched {

inline constexpr int kMaxNesting = 64;

inline absl::Status NestedTooDeep() {
  return BadInput("this is nested more than ", kMaxNesting, " deep");
}

// One value of a file. Nodes keep their line numbers, the order of keys and any repeated keys. The
// accessors check a value, and their errors give its file and line.
struct Node {
  enum class Type : uint8_t { kNothing, kBoolean, kInteger, kReal, kString, kList, kTable };

  Type type = Type::kNothing;
  std::string key;   // its key in its table; an item of a list has the list's key
  std::string text;  // a string, or any other plain value as it would be written
  std::vector<Node> children;
  std::shared_ptr<const std::string> file;
  int line = 0;
  bool inherited = false;  // a variant inherited this value and did not change it

  bool Is(Type wanted) const { return type == wanted; }
  Origin origin() const { return {*file, line}; }

  // The last member with this key, or null.
  const Node* Find(std::string_view name) const;

  template <class... Parts>
  absl::Status Error(const Parts&... parts) const {
    return At(origin(), BadInput(parts...));
  }

  // An error such as `count must be a whole number, not "x"`.
  absl::Status Expected(const std::string& what) const;

  absl::Status CheckIsTable() const;
  absl::Status CheckKeys(const std::vector<std::string>& valid) const;

  absl::StatusOr<bool> Boolean() const;
  absl::StatusOr<std::string> String() const;
  absl::StatusOr<int64_t> Integer(int64_t min, int64_t max) const;
  absl::StatusOr<double> Number(double min, double max) const;

  // These return the list under a key, or an empty list if the table lacks the key. Strings also
  // accepts a single string.
  absl::StatusOr<std::span<const Node>> Tables(std::string_view name) const;
  absl::StatusOr<std::vector<std::string>> Strings(std::string_view name) const;

  // Applies `parser` to the text of a single value, and adds the file, line and key to its error.
  template <class Parser>
  auto Parse(Parser parser) const -> decltype(parser(text)) {
    if (Is(Type::kList) || Is(Type::kTable)) return Expected("a single value");
    auto parsed = parser(text);
    if (!parsed.ok()) return Error(Printable(key), ": ", parsed.status().message());
    return parsed;
  }

  // Each of these leaves `value` as it is if the table lacks the key.
  absl::Status Get(std::string_view name, bool& value) const;
  absl::Status Get(std::string_view name, std::string& value) const;
  template <class Whole>
  absl::Status Get(std::string_view name, Whole& value, int64_t min, int64_t max) const {
    return GetWith(name, value, [&](const Node& node) -> absl::StatusOr<Whole> {
      const absl::StatusOr<int64_t> number = node.Integer(min, max);
      if (!number.ok()) return number.status();
      return static_cast<Whole>(*number);
    });
  }
  template <class Value, class Parser>
  absl::Status GetParsed(std::string_view name, Value& value, Parser parser) const {
    return GetWith(name, value, [&](const Node& node) { return node.Parse(parser); });
  }
  template <class Value, class Reader>
  absl::Status GetWith(std::string_view name, Value& value, Reader reader) const {
    const Node* member = Find(name);
    if (member == nullptr) return absl::OkStatus();
    auto read = reader(*member);
    if (read.ok()) value = *read;
    return read.status();
  }
};

absl::StatusOr<Node> ParseToml(const std::string& text, const std::string& file);

// Accepts JSON with the extensions that rt-app and its workgen wrapper accept: comments, trailing
// commas, single quotes, True and False, a key with no value, and text after the end.
absl::StatusOr<Node> ParseLooseJson(const std::string& text, const std::string& file);

}  // namespace plugsched
