#pragma once

#include "frontend/import/Json.h"
#include "runtime/Advice.h"
#include "runtime/Fail.h"

#include <initializer_list>
#include <optional>
#include <set>
#include <vector>

namespace weft::keras {

using Integers = std::vector<std::int64_t>;
using Numbers = std::vector<double>;

/// The keys of one JSON object. It remembers which were read, so that none is
/// passed over in silence. The object must outlive it.
///
/// `T` is a bool, an i64, a double, a string, or a vector of i64 or double, for
/// which a single number is a list of one.
class Settings {
public:
  /// Null has no keys.
  explicit Settings(const Json &object);

  bool contains(const std::string &key) const { return object->contains(key); }
  /// Whether the key is there and null: Python's None, where that is a choice.
  bool isNone(const std::string &key) {
    return contains(key) && take(key).is_null();
  }
  /// All of the object, for a caller that reads it in its own way.
  const Json &json() const { return *object; }
  /// The value as it is, or null if there is none.
  const Json &take(const std::string &key);
  /// Nothing, if the key is omitted or null.
  template <typename T> std::optional<T> find(const std::string &key) {
    const Json &value = take(key);
    // Python reads None as False, which may not be the default.
    if (value.is_null() && !(std::same_as<T, bool> && contains(key)))
      return std::nullopt;
    return convert<T>(key, value);
  }
  template <typename T> T get(const std::string &key, T fallback) {
    return find<T>(key).value_or(std::move(fallback));
  }
  template <typename T> T require(const std::string &key) {
    if (std::optional<T> value = find<T>(key))
      return *value;
    fail(ErrorCode::InvalidArgument, "\"{}\" is missing", key);
  }

  /// The meaning of a word. The first choice is the default.
  template <typename T>
  T choose(const std::string &key,
           std::initializer_list<std::pair<std::string, T>> choices) {
    std::string given = get(key, choices.begin()->first);
    std::vector<std::string> words;
    for (const auto &[word, meaning] : choices) {
      if (word == given)
        return meaning;
      words.push_back(word);
    }
    fail(ErrorCode::Unsupported, "\"{}\" is {}, and Weft has {}", key,
         quote(given), fmt::join(words, ", "));
  }

  /// For keys that cannot change a result.
  void ignore(std::initializer_list<const char *> keys);
  /// For a key that Weft implements only at the value where it does nothing.
  void requireNeutral(const std::string &key, const Json &neutral);
  /// Throws if a key that is not null was never read.
  void finish() const;

  /// `key` is for the message, if `value` is no `T`.
  template <typename T>
  static T convert(const std::string &key, const Json &value);

private:
  const Json *object;
  std::set<std::string> read;
};

/// A layer, loss or other object of Keras's. A file gives its name alone, or
/// {"class_name": ..., "config": ...}.
struct Object {
  /// The caller reads `otherKeys`, which may stand beside those two.
  explicit Object(const Json &value,
                  std::initializer_list<const char *> otherKeys = {});

  /// Whether `kind` is one of `names`, but for case and underscores: Keras has
  /// both "he_normal" and "HeNormal".
  bool is(std::initializer_list<std::string_view> names) const;

  /// The name of the class or function.
  std::string kind;
  /// The Python module of the class, if the file says.
  std::string module;
  /// The same wherever a file repeats one Python object.
  std::optional<std::int64_t> sharedId;
  Settings settings;
};

/// Makes a `role`, such as "loss", from `value`. `make` takes its `Object`, and
/// must read all of its settings.
template <typename Make>
auto readAs(std::string_view role, const Json &value, Make make) {
  Object object =
      within(fmt::format("the {}", role), [&] { return Object(value); });
  return within(fmt::format("the {} {}", role, quote(object.kind)), [&] {
    auto made = make(object);
    object.settings.finish();
    return made;
  });
}

} // namespace weft::keras
