// Writes JSON, through RapidJSON:
//
//   JsonWriter::Document([&](JsonWriter& json) { json.Field("seed", 1); });
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/model/time.h"

namespace plugsched {

// Writes one JSON document from start to end. Callbacks write the contents of objects and arrays.
class JsonWriter {
 public:
  enum class Layout : uint8_t { kIndented, kCompact };

  explicit JsonWriter(Layout layout);
  ~JsonWriter();

  void Object(const std::function<void()>& members);
  void Array(const std::function<void()>& items);
  JsonWriter& Key(std::string_view key);

  void Value(std::string_view text);
  void Value(double number);
  void Value(Duration duration) { Integer(duration.count()); }
  template <std::integral Whole>
  void Value(Whole number) {
    if constexpr (std::same_as<Whole, bool>) {
      Boolean(number);
    } else {
      Integer(static_cast<int64_t>(number));
    }
  }
  template <class Inner>
  void Value(const std::optional<Inner>& value) {
    value ? Value(*value) : Null();
  }
  template <class Item>
  void Value(const std::vector<Item>& items) {
    Array([&] {
      for (const Item& item : items) Value(item);
    });
  }

  template <class Any>
  void Field(std::string_view key, const Any& value) {
    Key(key).Value(value);
  }

  // Writes an array with one object for each item. `write` writes the members of that object.
  template <class Item, class Writer>
  void Objects(std::string_view key, const std::vector<Item>& items, Writer write) {
    Key(key).Array([&] {
      for (const Item& item : items) Object([&] { write(item); });
    });
  }

  // Returns a whole document, which is an object whose first member is the format version.
  static std::string Document(const std::function<void(JsonWriter&)>& members,
                              Layout layout = Layout::kIndented);

 private:
  struct Output;

  void Null();
  void Boolean(bool value);
  void Integer(int64_t number);

  std::unique_ptr<Output> output_;
};

}  // namespace plugsched
