#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace weft::capi {

/// The options of `weft_load`, which docs/c-api.md lists.
class Options {
public:
  /// `list` is null, or "name=value" up to a null.
  explicit Options(const char *const *list);

  std::optional<std::string> text(const std::string &name) const;
  int threads() const;
  std::uint64_t seed() const;
  bool train() const;

  /// Throws if one of `names` is given, since it cannot apply to `what`.
  void refuse(std::initializer_list<const char *> names,
              std::string_view what) const;

private:
  std::map<std::string, std::string> values;
};

} // namespace weft::capi
