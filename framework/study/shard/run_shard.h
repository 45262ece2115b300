// Runs a shard's unfinished jobs, each in a child process.
#pragma once

#include <functional>
#include <string>

#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/os/isolation.h"
#include "framework/study/codec.h"
#include "framework/study/shard/shard.h"

namespace plugsched {

// A shard that is being filled in: the shard, how to run its jobs, and a callback for each result.
struct ShardRun {
  Shard shard;
  IsolationOptions options;
  std::function<void(size_t job, const ShardRecord&)> on_done;  // may be empty
};

// `work` gives a job's result, from Encode. If a plugin breaks a rule, crashes or hangs, the job's
// record says so. Any other error stops the whole shard.
absl::Status RunShard(size_t jobs_in_study, const IsolatedWork& work, ShardRun& shard_run);

inline absl::Status DamagedRecord() { return BadInput("a run in the shards is damaged"); }

// Whether the record holds a result, rather than a plugin's failure.
bool HoldsResult(const ShardRecord& record);

// Gives the reply that a record stores: the job's encoded result, or Aborted if its plugin failed.
Reply ReplyIn(const ShardRecord& record);

template <class Result>
absl::Status DecodeRecord(const ShardRecord& record, Result& result) {
  PS_ASSIGN_OR_RETURN(const std::string packed, ReplyIn(record));
  return Decode(packed, result) ? absl::OkStatus() : DamagedRecord();
}

}  // namespace plugsched
