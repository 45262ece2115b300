// Streams a run's response times to a CSV file, one on each row.
#pragma once

#include <string>
#include <utility>

#include "framework/model/event.h"
#include "framework/report/table.h"
#include "tools/plugsched/output_file.h"

namespace plugsched {

class SamplesFile final : public Observer {
 public:
  explicit SamplesFile(OutputFile file) : file_(std::move(file)) {
    file_.Append(Csv({{"kind", "name", "start_ns", "response_ns", "finished"}}));
  }

  void OnEvent(const Event& /*event*/, std::string_view /*text*/) override {}
  void OnResponse(const Response& response) override {
    file_.Append(Csv({{response.request ? "request" : "task", std::string(response.name),
                       std::to_string(response.start.count()),
                       std::to_string(response.length.count()), response.finished ? "1" : "0"}}));
  }

  OutputFile& file() { return file_; }

 private:
  OutputFile file_;
};

}  // namespace plugsched
