#include "framework/study/shard/run_shard.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/model/text.h"
#include "framework/study/shard/record_codec.h"

namespace plugsched {
namespace {

// The first field of a piece.
constexpr const char* kDone = "done";
constexpr const char* kBroken = "broken";
constexpr const char* kRefused = "refused";

std::string Pack(const absl::StatusOr<ShardRecord>& outcome) {
  const char* mark = absl::IsAborted(outcome.status()) ? kBroken : kRefused;
  std::string text = outcome.ok() ? kDone : mark;
  for (const std::string& field :
       outcome.value_or(ShardRecord{std::string(outcome.status().message())})) {
    absl::StrAppend(&text, "\n", absl::CEscape(field));
  }
  return text;
}

ShardRecord Unpack(const absl::StatusOr<std::string>& answer) {
  if (!answer.ok()) return {kBroken, std::string(answer.status().message())};
  ShardRecord record;
  for (const absl::string_view field : absl::StrSplit(*answer, '\n'))
    absl::CUnescape(field, &record.emplace_back());
  return record;
}

}  // namespace

absl::Status RunShard(size_t jobs_in_study, const ShardJob& work, ShardRun& shard_run) {
  Shard& shard = shard_run.shard;
  shard.jobs_in_study = jobs_in_study;
  std::vector<size_t> due;
  for (size_t index = 0; index < jobs_in_study; ++index) {
    if (shard.Owns(index) && !shard.records.contains(index)) due.push_back(index);
  }
  IsolationOptions options = shard_run.options;
  options.take = [&](size_t turn, const absl::StatusOr<std::string>& answer) {
    ShardRecord record = Unpack(answer);
    if (record.front() == kRefused) return BadInput(record.back());
    if (shard_run.on_done) shard_run.on_done(due[turn], record);
    shard.records.emplace(due[turn], std::move(record));
    return absl::OkStatus();
  };
  const auto serve = [&](size_t turn, const std::function<void()>& heartbeat) {
    return Pack(work(due[turn], heartbeat));
  };
  return RunIsolated(due.size(), serve, options).status();
}

absl::StatusOr<ShardRecord> Unwrap(const ShardRecord& record) {
  if (record.front() == kBroken) return absl::AbortedError(record.back());
  if (record.front() != kDone) return DamagedRecord();
  return ShardRecord(record.begin() + 1, record.end());
}

}  // namespace plugsched
