// Saves each finished run of a sweep to disk, so that a sweep that is killed can resume.
#pragma once

#include <string>

#include "framework/os/descriptor.h"
#include "framework/study/shard/shard.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

class Checkpoint {
 public:
  // Adds to `shard` the records that an earlier attempt saved. The file is beside the output, or
  // else in the user's cache. If the file cannot be written, the sweep runs without a checkpoint.
  Checkpoint(Shard& shard, const CommandLine& command_line);

  // A failed run is not saved, so that it is tried again: its process may only have been killed.
  void Add(size_t index, const ShardRecord& record);

  // Removes the file. Call this once the results have been written.
  void Discard();

  // Returns `failure`, with a note on where the finished runs are kept, if there are any.
  absl::Status KeepAfter(const absl::Status& failure);

 private:
  void Append(const std::string& text);
  std::string Advice() const;

  std::string path_;
  Descriptor file_;
  bool holds_runs_ = false;
};

}  // namespace plugsched
