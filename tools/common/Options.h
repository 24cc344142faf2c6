// Options whose values Weft parses itself, for messages in its own words.
#pragma once

#include "runtime/Fail.h"
#include "tools/common/CommandLine.h"
#include "tools/common/Values.h"

#include <functional>
#include <optional>

namespace weft::cli {

using Store = std::function<void(const std::string &)>;

/// Adds an option that hands each of its values to `store`. What that throws
/// is bad usage. In `valueName`, a word in lower case is a choice, and shells
/// complete it.
inline CLI::Option *addOption(CLI::App &app, const std::string &names,
                              const std::string &valueName,
                              const std::string &help, const Store &store) {
  CLI::callback_t callback = [names, store](const CLI::results_t &values) {
    try {
      for (const std::string &value : values) {
        // CLI11 takes the next word for the value, whatever it is.
        if (value.starts_with("--"))
          fail(ErrorCode::InvalidArgument,
               "it has no value; write one before {}", value);
        store(value);
      }
    } catch (const Error &error) {
      throw CLI::ValidationError(names, error.what());
    }
    return true;
  };
  return app.add_option(names, callback, help)->type_name(valueName);
}

template <typename T> Store text(T &destination) {
  return [&destination](const std::string &value) {
    if (value.empty())
      fail(ErrorCode::InvalidArgument, "the value is empty");
    destination = value;
  };
}

template <typename T, typename Parse>
Store parsed(T &destination, Parse parse) {
  return [&destination, parse](const std::string &value) {
    destination = parse(value);
  };
}

template <typename T, typename Parse = std::identity>
Store appended(std::vector<T> &list, Parse parse = {}) {
  return [&list, parse](const std::string &value) {
    list.push_back(parse(value));
  };
}

template <typename T>
Store count(T &destination, std::int64_t least = 1,
            std::int64_t most = INT64_MAX) {
  return [&destination, least, most](const std::string &value) {
    destination = parseInteger(value, least, most);
  };
}

/// The type of a value that `T` holds, if `T` is optional, or else `T`.
template <typename T>
using Plain = decltype(std::optional(std::declval<T>()))::value_type;

/// Words that an option takes, and what stores the meaning of one.
struct Choice {
  std::string words;
  Store store;
};

template <typename T>
Choice oneOf(T &destination,
             const std::vector<std::pair<std::string, Plain<T>>> &choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto &choice : choices)
    names.push_back(choice.first);
  return {fmt::to_string(fmt::join(names, "|")),
          [&destination, choices, names](const std::string &value) {
            auto found = std::ranges::find(names, value);
            if (found == names.end())
              fail(ErrorCode::InvalidArgument, "\"{}\" is not one of {}", value,
                   fmt::join(names, ", "));
            destination = choices[found - names.begin()].second;
          }};
}

/// Help, the man page and completion then show the words that it takes.
inline CLI::Option *addOption(CLI::App &app, const std::string &names,
                              const std::string &help, const Choice &choice) {
  return addOption(app, names, choice.words, help, choice.store);
}

} // namespace weft::cli
