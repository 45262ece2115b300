// A matrix or a sweep consists of many independent jobs. A shard holds the results of every Nth
// job, so that the jobs can be divided among machines, or resumed after a kill.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace plugsched {

inline constexpr int kMaxShards = 10'000;

// The stored result of one job, as text fields. The study decides what the fields mean.
using ShardRecord = std::vector<std::string>;

// Shard `number` of `count`: which study it belongs to, and the results of its finished jobs.
struct Shard {
  bool Owns(size_t job) const { return static_cast<int>(job % count) == number - 1; }

  std::vector<std::string> command;  // the verb and arguments of the whole study
  std::string folder;                // the folder in which the command ran
  std::string study;                 // a digest of the command and its files
  std::string program;               // the version of plugsched that made the shard
  int number = 1;                    // counts from 1
  int count = 1;
  size_t jobs_in_study = 0;
  std::map<size_t, ShardRecord> records;  // by job
};

}  // namespace plugsched
