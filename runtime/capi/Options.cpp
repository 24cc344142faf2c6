#include "runtime/capi/Options.h"

#include "runtime/Fail.h"
#include "runtime/ToNumber.h"

#include <algorithm>
#include <array>
#include <limits>

namespace weft::capi {

static constexpr auto kNames = std::to_array<std::string_view>(
    {"device", "threads", "signature", "weights", "train", "loss", "optimizer",
     "seed"});

Options::Options(const char *const *list) {
  for (; list && *list; ++list) {
    std::string_view option = *list;
    std::string_view name = option.substr(0, option.find('='));
    if (std::ranges::count(kNames, name) == 0)
      fail(ErrorCode::InvalidArgument,
           "there is no option '{}'; the options are: {}", name,
           fmt::join(kNames, ", "));
    if (option.size() <= name.size() + 1)
      fail(ErrorCode::InvalidArgument,
           "the option '{0}' has no value; write it as {0}=VALUE", name);
    if (!values.emplace(name, option.substr(name.size() + 1)).second)
      fail(ErrorCode::InvalidArgument, "the option '{}' is given twice", name);
  }
  if (!train())
    refuse({"loss", "optimizer", "seed"}, "a model without train=true");
}

std::optional<std::string> Options::text(const std::string &name) const {
  auto found = values.find(name);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

template <typename Number>
static Number numberOf(const Options &options, const std::string &name) {
  std::string text = options.text(name).value_or("0");
  std::optional<Number> number = toNumber<Number>(text);
  if (!number || text.starts_with('-'))
    fail(ErrorCode::InvalidArgument,
         "the option '{}' must be a whole number from 0 to {}, not '{}'", name,
         std::numeric_limits<Number>::max(), text);
  return *number;
}

int Options::threads() const { return numberOf<int>(*this, "threads"); }

std::uint64_t Options::seed() const {
  return numberOf<std::uint64_t>(*this, "seed");
}

bool Options::train() const {
  std::string value = text("train").value_or("false");
  if (value != "true" && value != "false")
    fail(ErrorCode::InvalidArgument,
         "the option 'train' must be true or false, not '{}'", value);
  return value == "true";
}

void Options::refuse(std::initializer_list<const char *> names,
                     std::string_view what) const {
  for (const char *name : names)
    if (values.contains(name))
      fail(ErrorCode::InvalidArgument, "the option '{}' does not apply to {}",
           name, what);
}

} // namespace weft::capi
