// A parsed TOML or JSON file: a tree that keeps lines, the order of keys and repeated keys, and
// whose accessors word the errors. It keeps the parsers' heavy headers out of the readers.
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

inline constexpr int kDeepestNesting = 64;

inline absl::Status NestedTooDeep() {
  return BadInput("this is nested more than ", kDeepestNesting, " deep");
}

struct Node {
  enum class Type : uint8_t { kNothing, kBoolean, kInteger, kReal, kString, kList, kTable };

  Type type = Type::kNothing;
  std::string key;   // its name in its table; the list's name, for an item of one
  std::string text;  // a string, or any other plain value as it would be written
  std::vector<Node> children;
  std::shared_ptr<const std::string> file;
  int line = 0;
  bool inherited = false;  // a variant has it from the workload that it varies

  bool Is(Type wanted) const { return type == wanted; }
  Origin origin() const { return {*file, line}; }

  // The last member with this key, or null.
  const Node* Find(std::string_view name) const;

  template <class... Parts>
  absl::Status Error(const Parts&... parts) const {
    return At(origin(), BadInput(parts...));
  }

  // `count must be a whole number, not "x"`.
  absl::Status Expected(const std::string& what) const;

  absl::Status CheckIsTable() const;
  absl::Status CheckKeys(const std::vector<std::string>& valid) const;

  absl::StatusOr<bool> Boolean() const;
  absl::StatusOr<std::string> String() const;
  absl::StatusOr<int64_t> Integer(int64_t min, int64_t max) const;
  absl::StatusOr<double> Number(double min, double max) const;

  // The list under a key; none if the table lacks it. One string may stand for a list of them.
  absl::StatusOr<std::span<const Node>> Tables(std::string_view name) const;
  absl::StatusOr<std::vector<std::string>> Strings(std::string_view name) const;

  // Applies a parser of text to a plain value, and places its error here.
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

// Takes what rt-app and its wrapper take: comments, trailing commas, single quotes, True and False,
// a key with no value, and text after the end.
absl::StatusOr<Node> ParseLooseJson(const std::string& text, const std::string& file);

}  // namespace plugsched
