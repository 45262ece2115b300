// Stores each name once, so that an event that waits to be sorted takes little memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace plugsched {

class NameTable {
 public:
  using Id = uint32_t;
  static constexpr Id kNoName = 0;  // the id of ""

  NameTable() { IdOf(""); }

  // A name is cut to 64 bytes, which is more than any kernel gives a thread.
  Id IdOf(std::string_view name) {
    constexpr size_t kLongestName = 64;
    name = name.substr(0, kLongestName);
    const auto [entry, added] = ids_.try_emplace(absl::string_view(name.data(), name.size()),
                                                 static_cast<Id>(names_.size()));
    if (added) names_.emplace_back(name);
    return entry->second;
  }

  const std::string& operator[](Id id) const { return names_[id]; }

 private:
  absl::flat_hash_map<std::string, Id> ids_;
  std::vector<std::string> names_;
};

}  // namespace plugsched
