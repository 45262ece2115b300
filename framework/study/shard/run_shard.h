// Does those pieces of a study that a shard owns and still lacks, each in a process of its own.
#pragma once

#include <functional>

#include "framework/os/isolation.h"
#include "framework/study/shard/shard.h"

namespace plugsched {

struct ShardRun {
  Shard shard;
  IsolationOptions options;
  std::function<void(size_t, const ShardRecord&)> on_done;  // may be empty
};

using ShardJob =
    std::function<absl::StatusOr<ShardRecord>(size_t, const std::function<void()>& heartbeat)>;

// A plugin that breaks a rule, crashes or hangs gives a broken piece. Any other error stops all.
absl::Status RunShard(size_t jobs_in_study, const ShardJob& work, ShardRun& shard_run);

// The fields that the work gave; or Aborted, for a broken piece; or an error, for a damaged one.
absl::StatusOr<ShardRecord> Unwrap(const ShardRecord& record);

}  // namespace plugsched
