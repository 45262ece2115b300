// Turns a result into the text fields of a ShardRecord, and back. One function lists the fields of
// a type for both directions:
//
//   inline void Walk(RecordCodec& codec, Reading& reading) { codec(reading.name, reading.value); }
//
//   const ShardRecord record = RecordOf(reading);
//   PS_RETURN_IF_ERROR(Decode(record, reading));
//
// Stored shards hold the fields in the order of the walk, so a new field goes at the end and must
// be optional there.
#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "framework/model/result.h"
#include "framework/model/text.h"
#include "framework/study/shard/shard.h"

namespace plugsched {

inline absl::Status DamagedRecord() { return BadInput("a run in the shards is damaged"); }

class RecordCodec {
 public:
  // A codec writes fields, unless it is given a record to read them from.
  RecordCodec() = default;
  explicit RecordCodec(const ShardRecord& source) : source_(&source) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (Field(fields), ...);
  }

  // Walks an enum or a count, which is damaged unless it is below `limit`.
  template <class Small>
  void Below(Small& value, size_t limit) {
    auto number = static_cast<size_t>(value);
    Field(number);
    if (number >= limit) damaged_ = true;
    value = static_cast<Small>(damaged_ ? 0 : number);
  }

  ShardRecord TakeWritten() { return std::move(written_); }
  absl::Status status() const { return damaged_ ? DamagedRecord() : absl::OkStatus(); }

 private:
  void Field(std::string& text) {
    if (source_ == nullptr) {
      written_.push_back(text);
    } else if (next_ < source_->size()) {
      text = (*source_)[next_++];
    } else {
      damaged_ = true;
    }
  }

  void Field(bool& flag) { Below(flag, 2); }

  void Field(Time& time) {
    int64_t count = time.count();
    Field(count);
    time = Time(count);
  }

  template <class Item>
  void Field(std::vector<Item>& items) {
    size_t size = items.size();
    Below(size, source_ != nullptr ? source_->size() - next_ : size + 1);
    items.resize(size);
    for (Item& item : items) Field(item);
  }

  template <class Item>
  void Field(std::optional<Item>& value) {
    bool present = value.has_value();
    Field(present);
    if (!present) {
      value.reset();
    } else {
      Field(value ? *value : value.emplace());
    }
  }

  template <class Value>
  void Field(Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) {
      std::array<char, 32> digits{};
      std::string text(digits.data(),
                       std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
      Field(text);
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
      if (error != std::errc() || *end != '\0') damaged_ = true;
    } else {
      Walk(*this, value);
    }
  }

  const ShardRecord* source_ = nullptr;
  size_t next_ = 0;
  bool damaged_ = false;
  ShardRecord written_;
};

inline void Walk(RecordCodec& codec, Finding& finding) {
  codec(finding.kind, finding.time, finding.tasks, finding.message);
}

template <class Result>
ShardRecord RecordOf(Result result) {
  RecordCodec codec;
  codec(result);
  return codec.TakeWritten();
}

// Members that the walk leaves out keep their values.
template <class Result>
absl::Status Decode(const ShardRecord& record, Result& result) {
  RecordCodec codec(record);
  codec(result);
  return codec.status();
}

}  // namespace plugsched
