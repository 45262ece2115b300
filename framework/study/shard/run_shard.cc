#include "framework/study/shard/run_shard.h"

#include <utility>
#include <vector>

namespace plugsched {
namespace {

// A record's first field is one of these. The result's fields or the failure's message follow.
constexpr const char* kDone = "done";
constexpr const char* kBroken = "broken";

ShardRecord RecordOf(const Reply& reply) {
  if (!reply.ok()) return {kBroken, std::string(reply.status().message())};
  ShardRecord record{kDone};
  for (Codec codec(*reply); !codec.at_end() && !codec.damaged();) codec(record.emplace_back());
  return record;
}

}  // namespace

absl::Status RunShard(size_t jobs_in_study, const IsolatedWork& work, ShardRun& shard_run) {
  Shard& shard = shard_run.shard;
  shard.jobs_in_study = jobs_in_study;
  std::vector<size_t> unfinished;
  for (size_t job = 0; job < jobs_in_study; ++job) {
    if (shard.Owns(job) && !shard.records.contains(job)) unfinished.push_back(job);
  }
  const auto keep = [&](size_t index, const Reply& reply) {
    if (!reply.ok() && !absl::IsAborted(reply.status())) return reply.status();
    const ShardRecord& record = shard.records[unfinished[index]] = RecordOf(reply);
    if (shard_run.on_done) shard_run.on_done(unfinished[index], record);
    return absl::OkStatus();
  };
  return StreamIsolated(
      unfinished.size(), [&](size_t index) { return work(unfinished[index]); }, shard_run.options,
      keep);
}

bool HoldsResult(const ShardRecord& record) { return record.front() == kDone; }

Reply ReplyIn(const ShardRecord& record) {
  if (record.front() == kBroken) return absl::AbortedError(record.back());
  if (!HoldsResult(record)) return DamagedRecord();
  std::string packed;
  for (size_t field = 1; field < record.size(); ++field) packed += Encode(record[field]);
  return packed;
}

}  // namespace plugsched
