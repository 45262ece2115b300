#include "framework/report/slow_request_report.h"

#include <array>
#include <utility>

#include "absl/strings/str_join.h"
#include "framework/report/explanation_report.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"

namespace plugsched {
namespace {

constexpr size_t kMaxRivalsNamed = 4;
constexpr size_t kMaxLegsShown = 20;

constexpr std::array<std::pair<const char*, Duration TimeSpent::*>, 4> kParts{{
    {"queued_ns", &TimeSpent::queued},
    {"waiting_ns", &TimeSpent::waiting},
    {"running_ns", &TimeSpent::running},
    {"blocked_ns", &TimeSpent::blocked},
}};

std::string OpeningOf(const SlowRequest& request) {
  const TimeSpent& spent = request.spent;
  return absl::StrCat("Request ", Quoted(request.name), " from ",
                      FormatDuration(std::chrono::round<std::chrono::microseconds>(request.start)),
                      request.finished ? " took " : " was still unfinished after ",
                      FormatRoughly(request.length), ": ", FormatRoughly(spent.queued), " queued, ",
                      FormatRoughly(spent.waiting), " waiting for a CPU, ",
                      FormatRoughly(spent.running), " running and ", FormatRoughly(spent.blocked),
                      " blocked.");
}

std::vector<std::string> ThrottleSentences(const SlowRequest& request) {
  std::vector<std::string> sentences;
  const auto add = [&](const Throttles& throttles, const char* whose) {
    if (throttles.by_reason.empty()) return;
    sentences.push_back(absl::StrCat("For ", FormatRoughly(throttles.total()), whose,
                                     " was throttled: ", Printable(ThrottleReasons(throttles)),
                                     "."));
  };
  add(request.throttles_while_queued, " of the queuing, its next task");
  add(request.throttles, " of the waiting, its task");
  return sentences;
}

std::string RivalsOf(const SlowRequest& request) {
  std::vector<std::string> parts;
  for (const Rival& rival : request.rivals) {
    if (parts.size() == kMaxRivalsNamed) {
      parts.push_back(Counted(std::ssize(request.rivals) - std::ssize(parts), "other task"));
      break;
    }
    parts.push_back(absl::StrCat(Printable(rival.name), " for ", FormatRoughly(rival.time)));
  }
  return "It waited for a CPU behind " + absl::StrJoin(parts, "; ") + ".";
}

std::string LegsTable(const SlowRequest& request, const std::string& indent) {
  std::vector<Row> rows{
      {indent + "TASK", "FROM QUEUE", "QUEUED", "WAITING", "RUNNING", "BLOCKED", "ON"}};
  for (const RequestLeg& leg : request.legs) {
    if (rows.size() > kMaxLegsShown) break;
    Row& row = rows.emplace_back(
        Row{indent + (leg.task.empty() ? "-" : leg.task), leg.queue.empty() ? "-" : leg.queue});
    for (const auto& part : kParts) row.push_back(FormatRoughly(leg.spent.*part.second));
    std::vector<std::string> kinds;
    kinds.reserve(leg.blocked_on.size());
    for (const auto& [kind, time] : leg.blocked_on)
      kinds.push_back(leg.blocked_on.size() == 1 ? kind : kind + " " + FormatRoughly(time));
    row.push_back(kinds.empty() ? "-" : absl::StrJoin(kinds, ", "));
  }
  const int64_t unlisted = std::ssize(request.legs) - std::ssize(rows) + 1;
  return Columns(rows, "<<>>>><") +
         (unlisted > 0
              ? absl::StrCat(indent, "--format csv lists ", Counted(unlisted, "more row"), ".\n")
              : "");
}

void WriteSpent(JsonWriter& json, const TimeSpent& spent) {
  for (const auto& [key, part] : kParts) json.Field(key, spent.*part);
}

void WriteRequest(JsonWriter& json, const SlowRequest& request) {
  json.Field("name", request.name);
  json.Field("start_ns", request.start);
  json.Field("response_ns", request.length);
  json.Field("finished", request.finished);
  WriteSpent(json, request.spent);
  WriteThrottles(json, request.throttles);
  json.Field("queued_throttled_ns", request.throttles_while_queued.total());
  json.Objects("rivals", request.rivals, [&](const Rival& rival) {
    json.Field("name", rival.name);
    json.Field("run_ns", rival.time);
  });
  json.Objects("path", request.legs, [&](const RequestLeg& leg) {
    json.Field("task", leg.task);
    json.Field("queue", leg.queue);
    json.Field("start_ns", leg.from - leg.spent.queued);
    WriteSpent(json, leg.spent);
    WriteThrottles(json, leg.throttles);
    json.Field("queued_throttled_ns", leg.throttles_while_queued.total());
    json.Key("blocked_on_ns").Object([&] {
      for (const auto& [kind, time] : leg.blocked_on) json.Field(kind.c_str(), time);
    });
  });
  if (request.longest_wait)
    json.Key("longest_wait").Object([&] { WriteWait(json, *request.longest_wait); });
}

}  // namespace

std::string SlowRequestsText(const std::vector<SlowRequest>& requests, const RunResult& result,
                             size_t width) {
  const RunTable table = ResponseTableOf(result);
  std::string text =
      absl::StrCat(RunHeading(result), "\n\n", Columns(table.rows, "<>"), table.note);
  for (const Finding& finding : result.findings)
    text += Wrapped("Finding: ", FindingText(finding), width);
  if (requests.empty()) text += "\nNo such request began, so there is nothing to explain.\n";
  const std::string scheduler = result.handovers.empty() ? result.Name() : "the scheduler";
  for (const SlowRequest& request : requests) {
    const std::string lead = absl::StrCat(&request - requests.data() + 1, ". ");
    const std::string indent(lead.size(), ' ');
    absl::StrAppend(&text, "\n", Wrapped(lead, OpeningOf(request), width),
                    LegsTable(request, indent));
    for (const std::string& sentence : ThrottleSentences(request))
      text += Wrapped(indent, sentence, width);
    if (!request.rivals.empty()) text += Wrapped(indent, RivalsOf(request), width);
    // A wait that is a small part of the response time explains nothing.
    const std::optional<Wait>& longest = request.longest_wait;
    if (!longest || longest->length < request.length / 20) continue;
    text += indent + "The longest single wait:\n";
    for (const std::string& sentence : WaitSentences(*longest, scheduler))
      text += Wrapped(indent + "  ", sentence, width);
  }
  return text;
}

std::string SlowRequestsJson(const std::vector<SlowRequest>& requests, const RunResult& result) {
  return JsonWriter::Document([&](JsonWriter& json) {
    WriteHostAndWorkload(json, result);
    json.Field("scheduler", result.scheduler);
    json.Field("label", result.Name());
    json.Field("seed", result.seed);
    json.Objects("requests", requests,
                 [&](const SlowRequest& request) { WriteRequest(json, request); });
    WriteFindings(json, result.findings);
    json.Field("warnings", result.warnings);
  });
}

std::string SlowRequestsCsv(const std::vector<SlowRequest>& requests) {
  std::vector<Row> rows{{"request", "start_ns", "response_ns", "finished", "task", "queue"}};
  for (const auto& part : kParts) rows.front().emplace_back(part.first);
  rows.front().insert(rows.front().end(), {"throttled_ns", "queued_throttled_ns"});
  for (const SlowRequest& request : requests) {
    for (const RequestLeg& leg : request.legs) {
      Row& row = rows.emplace_back(Row{request.name, absl::StrCat(request.start.count()),
                                       absl::StrCat(request.length.count()),
                                       request.finished ? "1" : "0", leg.task, leg.queue});
      for (const auto& part : kParts) row.push_back(absl::StrCat((leg.spent.*part.second).count()));
      row.push_back(absl::StrCat(leg.throttles.total().count()));
      row.push_back(absl::StrCat(leg.throttles_while_queued.total().count()));
    }
  }
  return Csv(rows);
}

}  // namespace plugsched
