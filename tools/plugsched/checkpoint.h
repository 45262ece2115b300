// Keeps each finished run on disk, so that a sweep that is killed can go on where it was.
#pragma once

#include <string>

#include "framework/os/descriptor.h"
#include "framework/study/shard/shard.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

class Checkpoint {
 public:
  // Gives the shard the pieces that an earlier try left. It is beside the output, or else in the
  // user's cache. If it cannot be kept there, the work goes on without.
  Checkpoint(Shard& shard, const CommandLine& command_line);

  // A broken piece is left out, to be tried again: its process may only have been killed.
  void Add(size_t index, const ShardRecord& record);

  // Once the results are safe.
  void Discard();

  // Gives the error, with a word on the runs that are kept, if there are any.
  absl::Status KeepAfter(const absl::Status& failure);

 private:
  void Append(const std::string& text);
  std::string Advice() const;

  std::string path_;
  Descriptor file_;
  bool holds_runs_ = false;
};

}  // namespace plugsched
