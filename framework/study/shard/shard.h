// A study is many pieces of work that do not depend on each other. A shard holds the answers to
// every Nth of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace plugsched {

inline constexpr int kMaxShards = 10'000;

// Fields of text, whose meaning is the study's.
using ShardRecord = std::vector<std::string>;

struct Shard {
  bool Owns(size_t record) const { return static_cast<int>(record % count) == number - 1; }

  std::vector<std::string> command;  // the verb and words of the whole study
  std::string folder;                // where that was given
  std::string study;                 // a digest of the command and its files
  std::string program;               // the version that made it
  int number = 1;                    // from 1
  int count = 1;
  size_t jobs_in_study = 0;
  std::map<size_t, ShardRecord> records;
};

}  // namespace plugsched
