#include "framework/report/json.h"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>

#include "framework/model/result.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// JSON must be valid UTF-8, but a file's path need not be.
std::string WellFormed(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    if (!TakeCodePoint(rest)) return Printable(text);
  }
  return std::string(text);
}

}  // namespace

struct JsonWriter::Output {
  template <class Call>
  void Write(Call call) {
    layout == Layout::kCompact ? call(compact) : call(indented);
  }

  Layout layout;
  rapidjson::StringBuffer buffer{};
  rapidjson::PrettyWriter<rapidjson::StringBuffer> indented{buffer};
  rapidjson::Writer<rapidjson::StringBuffer> compact{buffer};
};

JsonWriter::JsonWriter(Layout layout) : output_(new Output{layout}) {
  output_->indented.SetIndent(' ', 2);
}

JsonWriter::~JsonWriter() = default;

std::string JsonWriter::Document(const std::function<void(JsonWriter&)>& members, Layout layout) {
  JsonWriter json(layout);
  json.Object([&] {
    json.Field("format_version", kFormatVersion);
    members(json);
  });
  return std::string(json.output_->buffer.GetString()) + "\n";
}

void JsonWriter::Object(const std::function<void()>& members) {
  output_->Write([&](auto& writer) { writer.StartObject(); });
  members();
  output_->Write([&](auto& writer) { writer.EndObject(); });
}

void JsonWriter::Array(const std::function<void()>& items) {
  output_->Write([&](auto& writer) { writer.StartArray(); });
  items();
  output_->Write([&](auto& writer) { writer.EndArray(); });
}

JsonWriter& JsonWriter::Key(std::string_view key) {
  Value(key);
  return *this;
}

void JsonWriter::Value(std::string_view text) {
  const std::string valid = WellFormed(text);
  output_->Write([&](auto& writer) {
    writer.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  });
}

void JsonWriter::Value(double number) {
  if (std::isfinite(number)) {
    output_->Write([&](auto& writer) { writer.Double(number); });
  } else {
    Null();
  }
}

void JsonWriter::Null() {
  output_->Write([&](auto& writer) { writer.Null(); });
}
void JsonWriter::Boolean(bool value) {
  output_->Write([&](auto& writer) { writer.Bool(value); });
}
void JsonWriter::Integer(int64_t number) {
  output_->Write([&](auto& writer) { writer.Int64(number); });
}

}  // namespace plugsched
