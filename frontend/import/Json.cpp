#include "frontend/import/Json.h"

#include "frontend/JsonErrors.h"
#include "frontend/Scanning.h"
#include "runtime/Fail.h"
#include "runtime/ToNumber.h"
#include "runtime/io/JsonChecks.h"

#include <cmath>

namespace weft::keras {

constexpr int kMaxCallDepth = 64;

/// What `value` wraps, if it stands for a Python type that JSON lacks.
static Json *wrapped(Json &value) {
  auto member = [](Json *object, const char *key) {
    return object && object->contains(key) ? &(*object)[key] : nullptr;
  };
  const Json *kind = member(&value, "class_name");
  if (kind && *kind == "__tuple__")
    return member(&value, value.contains("items") ? "items" : "config");
  if (kind && (*kind == "__numpy__" || *kind == "__tensor__"))
    return member(member(&value, "config"), "value");
  if (const Json *type = member(&value, "type"); type && *type == "ndarray")
    return member(&value, "value");
  return nullptr;
}

static void unwrapAll(Json &value) {
  if (!value.is_structured())
    return;
  for (Json &child : value)
    unwrapAll(child);
  if (Json *contents = wrapped(value))
    value = Json(std::move(*contents));
}

Json parseJson(std::string_view text) {
  if (text.size() > kMaxJsonBytes)
    fail(ErrorCode::ResourceExhausted, "its JSON is past the limit of {} MiB",
         kMaxJsonBytes >> 20);
  requireJsonWithinLimits(text);
  Json value;
  try {
    value = Json::parse(text);
  } catch (const Json::parse_error &error) {
    fail(ErrorCode::InvalidArgument, "its JSON is {}: {}",
         error.byte > text.size() ? "cut off" : "not valid", causeOf(error));
  } catch (const Json::exception &error) {
    fail(ErrorCode::InvalidArgument, "its JSON is not valid: {}",
         causeOf(error));
  }
  unwrapAll(value);
  return value;
}

static std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// A literal of Python's or of JSON's. A bare word is a string.
static Json parseLiteral(std::string_view text) {
  if (text == "True" || text == "true")
    return true;
  if (text == "False" || text == "false")
    return false;
  if (text == "None" || text == "null")
    return nullptr;
  if (std::optional number = toNumber<double>(text);
      number && std::isfinite(*number))
    return *number;
  if (text.size() >= 2 && text.front() == text.back() &&
      (text.front() == '\'' || text.front() == '"'))
    return text.substr(1, text.size() - 2);
  return text;
}

namespace {

/// Reads literals, lists in brackets, and calls with keywords.
struct CallParser {
  void require(bool condition) const {
    if (!condition)
      fail(ErrorCode::InvalidArgument,
           "cannot read {}: write a name, or name(key=value, ...) with each "
           "key once",
           quote(whole));
  }

  bool skip(char mark) {
    rest = trim(rest);
    return take(rest, {&mark, 1});
  }

  std::string_view word() { return trim(takeUntil(rest, "()[],=")); }

  /// Calls `readItem` for each item before `closer`. A last comma is allowed.
  template <typename Read> void readItems(char closer, Read readItem) {
    while (!skip(closer)) {
      readItem();
      require(skip(',') || rest.starts_with(closer));
    }
  }

  Json value(int depth) {
    require(depth <= kMaxCallDepth);
    if (skip('[')) {
      Json items = Json::array();
      readItems(']', [&] { items.push_back(value(depth + 1)); });
      return items;
    }
    std::string_view name = word();
    if (!skip('('))
      return parseLiteral(name);
    Json config = Json::object();
    readItems(')', [&] {
      std::string key(word());
      require(skip('='));
      require(config.emplace(key, value(depth + 1)).second);
    });
    return {{"class_name", name}, {"config", config}};
  }

  std::string_view whole, rest = whole;
};

} // namespace

Json parseCall(std::string_view text) {
  CallParser parser{text};
  Json call = parser.value(/*depth=*/1);
  parser.require(trim(parser.rest).empty());
  return call;
}

std::string quote(const Json &value) {
  constexpr std::size_t kMaxShown = 80;
  std::string text = value.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true,
                                Json::error_handler_t::replace);
  return text.size() > kMaxShown ? text.substr(0, kMaxShown) + "..." : text;
}

} // namespace weft::keras
