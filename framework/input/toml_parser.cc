// Implements ParseToml with toml++.
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "framework/input/cgroup_values.h"
#include "framework/input/document.h"
#include "framework/input/document_size.h"
#include "framework/input/values.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

void CopyValue(const toml::node& from, Node& to) {
  if (const auto* text = from.as_string()) {
    to.type = Node::Type::kString;
    to.text = text->get();
  } else if (const auto* integer = from.as_integer()) {
    to.type = Node::Type::kInteger;
    to.text = std::to_string(integer->get());
  } else if (const auto* real = from.as_floating_point()) {
    std::array<char, 32> digits{};
    to.type = Node::Type::kReal;
    to.text.assign(digits.data(), std::to_chars(digits.begin(), digits.end(), real->get()).ptr);
  } else if (const auto* flag = from.as_boolean()) {
    to.type = Node::Type::kBoolean;
    to.text = flag->get() ? "true" : "false";
  } else {
    std::ostringstream date;
    date << toml::node_view<const toml::node>(from);
    to.type = Node::Type::kString;
    to.text = date.str();
  }
}

absl::Status Copy(const toml::node& from, Node& to, int depth) {
  to.line = static_cast<int>(from.source().begin.line);
  if (depth > kMaxNesting) return At(to.origin(), NestedTooDeep());
  const auto add = [&](std::string_view key, const toml::node& child) {
    to.children.push_back({.key = std::string(key), .file = to.file});
    return Copy(child, to.children.back(), depth + 1);
  };
  if (const toml::table* table = from.as_table()) {
    to.type = Node::Type::kTable;
    // toml++ sorts keys by name, but tunables apply in the order in which they are written.
    std::vector<std::pair<const toml::key*, const toml::node*>> members;
    for (const auto& [key, child] : *table) members.emplace_back(&key, &child);
    std::ranges::stable_sort(members, [](const auto& left, const auto& right) {
      return left.second->source().begin < right.second->source().begin;
    });
    to.children.reserve(members.size());
    for (const auto& [key, child] : members) PS_RETURN_IF_ERROR(add(key->str(), *child));
  } else if (const toml::array* list = from.as_array()) {
    to.type = Node::Type::kList;
    to.children.reserve(list->size());
    for (const toml::node& child : *list) PS_RETURN_IF_ERROR(add(to.key, child));
  } else {
    CopyValue(from, to);
  }
  return absl::OkStatus();
}

// Suggests a fix for a common mistake in this line, since toml++ says only what it found.
std::string AdviceForLine(const std::string& line) {
  const std::string value =
      Trimmed(line.substr(line.find('=') + 1, line.find('#') - line.find('=') - 1));
  if (ParseSpan(value).ok()) return "; a length goes in quotes, as in " + Quoted(value);
  if (absl::StrContains(line, "cgroup./"))
    return "; a cgroup's path goes in quotes, as in [cgroup.\"/web\"]";
  if (value.starts_with('/') || (absl::StrContains(line, "=") && ParseCpuMax(value).ok()))
    return "; the value goes in quotes, as in " + Quoted(value);
  return TypographyAdvice(line);
}

// Whether the error is that the line adds to a key `machine` that already holds a machine's name.
bool AddsToNamedMachine(const toml::parse_error& error, const std::string& line) {
  // For a table's header, toml++ names the key, but may give the number of the following line.
  const std::string description(error.description());
  return absl::StrContains(description, "existing string") &&
         (absl::StrContains(description, "machine.") || absl::StrContains(line, "machine."));
}

// TOML does not allow `machine = "NAME"` together with [machine.device.NAME], yet that is how users
// expect to add a device. This rewrites the workload's own `machine` key as `machine.base`.
std::optional<std::string> WithMachineAsBase(const std::string& text) {
  constexpr absl::string_view kKey = "machine";
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripLeadingAsciiWhitespace(line);
    if (absl::StartsWith(line, "[")) break;
    if (absl::ConsumePrefix(&line, kKey) &&
        absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "="))
      return std::string(text).insert(line.data() - text.data(), ".base");
  }
  return std::nullopt;
}

absl::StatusOr<Node> ParseTree(const std::string& text, const std::string& file, bool may_mend) {
  Node root{.file = std::make_shared<const std::string>(file)};
  try {
    PS_RETURN_IF_ERROR(Copy(toml::parse(text), root, 0));
  } catch (const toml::parse_error& error) {
    const auto line = static_cast<int>(error.source().begin.line);
    std::istringstream lines(text);
    std::string offending;
    for (int number = 0; number < line; ++number) std::getline(lines, offending);
    if (absl::StrContains(std::string(error.description()), "existing table 'cgroup."))
      return At({file, line}, BadInput("a cgroup is declared twice; put its settings together"));
    std::string advice = AdviceForLine(offending);
    if (AddsToNamedMachine(error, offending)) {
      const std::optional<std::string> mended = may_mend ? WithMachineAsBase(text) : std::nullopt;
      if (mended) return ParseTree(*mended, file, false);
      advice = "; to add a device to a named machine, name it with machine.base = \"NAME\"";
    }
    return At({file, line}, BadInput("not valid TOML: ", Printable(error.description()), ", in ",
                                     Quoted(Trimmed(offending)), advice));
  }
  root.line = 0;
  return root;
}

}  // namespace

absl::StatusOr<Node> ParseToml(const std::string& text, const std::string& file) {
  PS_RETURN_IF_ERROR(CheckDocumentSize(text, file));
  return ParseTree(text, file, true);
}

}  // namespace plugsched
