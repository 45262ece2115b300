#include "framework/trace/tree_choice.h"

#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "framework/model/text.h"

namespace plugsched {

TreeChoice::TreeChoice(const std::string& list) {
  if (list.empty()) return;
  items_.push_back({list});
  for (const absl::string_view piece : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    const std::string text = Trimmed(std::string(piece));
    items_.push_back({text, ParseInteger(text)});
  }
}

bool TreeChoice::ChoosesId(Tid tid) {
  bool any = false;
  for (Item& item : items_) {
    if (item.tid == tid) any = item.matched = true;
  }
  return any;
}

bool TreeChoice::ChoosesName(const std::string& name, Tid tid) {
  bool any = false;
  for (Item& item : items_) {
    if (Matches(item.text, name) || absl::StrCat(name, "-", tid) == item.text)
      any = item.matched = true;
  }
  return any;
}

std::vector<std::string> TreeChoice::Unmatched() const {
  if (items_.empty() || items_.front().matched) return {};
  if (items_.size() == 1) return {items_.front().text};
  std::vector<std::string> unmatched;
  for (const Item& item : std::span(items_).subspan(1)) {
    if (!item.matched) unmatched.push_back(item.text);
  }
  return unmatched;
}

}  // namespace plugsched
