// Decides which threads of a trace are the roots of the program to replay.
#pragma once

#include <string>
#include <vector>

#include "framework/model/kernel_event.h"

namespace plugsched {

// The processes that TraceOptions::tree lists, each by id, name or shell pattern.
class TreeChoice {
 public:
  explicit TreeChoice(const std::string& list);

  bool empty() const { return items_.empty(); }
  bool ChoosesId(Tid tid);
  bool ChoosesName(const std::string& name, Tid tid);

  // The items that have chosen no thread so far.
  std::vector<std::string> Unmatched() const;

 private:
  struct Item {
    std::string text;
    std::optional<int64_t> tid;
    bool matched = false;
  };

  // A name may hold commas, so the whole list is the first item.
  std::vector<Item> items_;
};

}  // namespace plugsched
