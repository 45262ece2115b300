#include "framework/input/document.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "framework/input/values.h"
#include "framework/model/status.h"

namespace plugsched {

const Node* Node::Find(std::string_view name) const {
  if (!Is(Type::kTable)) return nullptr;
  const auto found = std::find_if(children.rbegin(), children.rend(),
                                  [&](const Node& child) { return child.key == name; });
  return found != children.rend() ? &*found : nullptr;
}

absl::Status Node::Expected(const std::string& what) const {
  std::string found = Printable(text);
  if (Is(Type::kNothing)) found = "nothing";
  if (Is(Type::kString)) found = Quoted(text);
  if (Is(Type::kList)) found = children.empty() ? "an empty list" : "a list";
  if (Is(Type::kTable)) found = "a table";
  return Error(key.empty() ? "the file" : Printable(key), " must be ", what, ", not ", found);
}

absl::Status Node::CheckIsTable() const {
  return Is(Type::kTable) ? absl::OkStatus() : Expected("a table");
}

absl::Status Node::CheckKeys(const std::vector<std::string>& valid) const {
  PS_RETURN_IF_ERROR(CheckIsTable());
  for (const Node& child : children) {
    if (std::ranges::find(valid, child.key) == valid.end()) {
      return child.Error(Unknown("key", child.key, valid));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Node::Boolean() const {
  const std::string word = Lowercase(Trimmed(text));
  if (word != "true" && word != "false") return Expected("true or false");
  return word == "true";
}

absl::StatusOr<std::string> Node::String() const {
  if (!Is(Type::kString)) return Expected("a string in quotes");
  return text;
}

absl::StatusOr<int64_t> Node::Integer(int64_t min, int64_t max) const {
  // 4.0, 1e3 and "4" are accepted too, since each can mean only one whole number.
  constexpr double kLargestExact = 9e15;
  std::optional<int64_t> value = ParseInteger(text);
  if (double real = 0; !value && Is(Type::kReal) && absl::SimpleAtod(text, &real) &&
                       std::abs(real) < kLargestExact && real == std::floor(real)) {
    value = static_cast<int64_t>(real);
  }
  if (!value) return Expected(absl::StrCat("a whole number from ", min, " to ", max));
  PS_RETURN_IF_ERROR(At(origin(), CheckRange(Printable(key), *value, min, max)));
  return *value;
}

absl::StatusOr<double> Node::Number(double min, double max) const {
  double value = 0;
  if (absl::SimpleAtod(text, &value) && value >= min && value <= max) return value;
  return Expected(absl::StrCat("a number from ", min, " to ", max));
}

absl::StatusOr<std::span<const Node>> Node::Tables(std::string_view name) const {
  const Node* list = Find(name);
  if (list == nullptr) return std::span<const Node>();
  if (!list->Is(Type::kList)) {
    return list->Expected("written as [[" + list->key + "]], in double brackets");
  }
  for (const Node& item : list->children) PS_RETURN_IF_ERROR(item.CheckIsTable());
  return std::span(list->children);
}

absl::StatusOr<std::vector<std::string>> Node::Strings(std::string_view name) const {
  std::vector<std::string> strings;
  const Node* list = Find(name);
  if (list == nullptr) return strings;
  if (list->Is(Type::kList) && list->children.empty()) return list->Expected("one or more names");
  for (const Node& item : list->Is(Type::kList) ? list->children : std::vector{*list}) {
    PS_ASSIGN_OR_RETURN(strings.emplace_back(), item.String());
  }
  return strings;
}

absl::Status Node::Get(std::string_view name, std::string& value) const {
  return GetWith(name, value, [](const Node& node) { return node.String(); });
}

absl::Status Node::Get(std::string_view name, bool& value) const {
  return GetWith(name, value, [](const Node& node) { return node.Boolean(); });
}

}  // namespace plugsched
