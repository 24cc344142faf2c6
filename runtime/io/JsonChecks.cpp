// These take the parser's events. Its callbacks would do, but with one of them
// it goes through a whole list again after each object in it.
#include "runtime/io/JsonChecks.h"

#include "runtime/Fail.h"

#include <nlohmann/json.hpp>

#include <set>

namespace weft {
namespace {

using Json = nlohmann::json;

constexpr int kMaxDepth = 64;
constexpr int kMaxValues = 4'000'000;

/// Holds a text to the limits.
class Counter : public Json::json_sax_t {
public:
  void scan(std::string_view text) {
    Json::sax_parse<std::string_view &, Json::json_sax_t>(
        text, this, Json::input_format_t::json, /*strict=*/true,
        /*ignore_comments=*/true);
  }

  bool null() override { return count(); }
  bool boolean(bool) override { return count(); }
  bool number_integer(number_integer_t) override { return count(); }
  bool number_unsigned(number_unsigned_t) override { return count(); }
  bool number_float(number_float_t, const string_t &) override {
    return count();
  }
  bool string(string_t &) override { return count(); }
  bool binary(binary_t &) override { return count(); }
  bool key(string_t &) override { return true; }
  bool start_object(std::size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool start_array(std::size_t) override { return enter(); }
  bool end_array() override { return leave(); }
  bool parse_error(std::size_t, const std::string &,
                   const Json::exception &) override {
    return false;
  }

private:
  bool count() {
    if (++values > kMaxValues)
      fail(ErrorCode::ResourceExhausted,
           "its JSON is past the limit of {} values", kMaxValues);
    return true;
  }

  bool enter() {
    if (++depth > kMaxDepth)
      fail(ErrorCode::ResourceExhausted,
           "its JSON is nested past the limit of {} levels", kMaxDepth);
    return count();
  }

  bool leave() {
    --depth;
    return true;
  }

  int depth = 0, values = 0;
};

class KeyWatcher final : public Counter {
public:
  bool start_object(std::size_t size) override {
    keys.emplace_back();
    return Counter::start_object(size);
  }

  bool end_object() override {
    keys.pop_back();
    return Counter::end_object();
  }

  bool key(string_t &name) override {
    if (!keys.back().insert(name).second)
      repeated = name;
    return !repeated;
  }

  std::optional<std::string> repeated;

private:
  /// Of each object that is open.
  std::vector<std::set<std::string>> keys;
};

} // namespace

void requireJsonWithinLimits(std::string_view text) { Counter().scan(text); }

std::optional<std::string> findRepeatedKey(std::string_view json) {
  KeyWatcher watcher;
  watcher.scan(json);
  return watcher.repeated;
}

} // namespace weft
