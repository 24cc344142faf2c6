#include "frontend/data/Classes.h"

#include "frontend/data/tables/Names.h"
#include "runtime/Fail.h"
#include "runtime/ToNumber.h"

#include <fmt/ranges.h>

namespace weft::data {

static bool allIntegers(const std::vector<std::string> &names) {
  return std::ranges::all_of(names, [](const std::string &name) {
    return toNumber<std::int64_t>(name).has_value();
  });
}

/// What all ways to write a name have in common.
static std::string plainForm(std::string_view name, bool amongIntegers) {
  if (std::optional value =
          amongIntegers ? toNumber<std::int64_t>(name) : std::nullopt)
    return std::to_string(*value);
  return tables::composed(name).value_or(std::string(name));
}

Classes::Classes(std::vector<std::string> names)
    : list(std::move(names)), areIntegers(allIntegers(list)) {
  for (std::int32_t number = 0; const std::string &name : list)
    numbers.emplace(name, number++);
  for (std::int32_t number = 0; const std::string &name : list) {
    renames |= areIntegers && toNumber<std::int64_t>(name) != number;
    numbers.emplace(plainForm(name, areIntegers), number++);
  }
}

Classes Classes::sorted(std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  if (allIntegers(names))
    std::ranges::sort(names, {}, [](const std::string &name) {
      return std::pair(toNumber<std::int64_t>(name), std::string_view(name));
    });
  return Classes(std::move(names));
}

std::optional<std::int32_t> Classes::find(std::string_view name) const {
  auto found = numbers.find(name);
  if (found == numbers.end())
    found = numbers.find(plainForm(name, areIntegers));
  return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

std::int32_t Classes::numberOf(std::string_view name) const {
  if (std::optional<std::int32_t> number = find(name))
    return *number;
  fail(ErrorCode::InvalidArgument, "{}", whyNot(name));
}

std::string Classes::whyNot(std::string_view name) const {
  constexpr std::size_t kMostShown = 20;
  auto some = std::span(list).first(std::min(list.size(), kMostShown));
  return fmt::format("its class, {}, is not one of {}{}", tables::shown(name),
                     fmt::join(some, ", "),
                     some.size() < list.size() ? ", ..." : "");
}

Dataset withClasses(const Dataset &dataset, const std::string &source,
                    const std::vector<std::string> &names) {
  Dataset named = dataset;
  named.classes = names;
  Classes classes(names);
  if (!classes.renamesNumbers())
    return named;
  return named.map([classes, source](Example each) {
    if (each.labels.empty() || each.y().size() != 1)
      return each;
    std::string name = fmt::to_string(each.y().item<double>());
    std::optional<std::int32_t> number = classes.find(name);
    if (!number)
      fail(ErrorCode::InvalidArgument, "an example of {}: {}", source,
           classes.whyNot(name));
    each.labels.front().array =
        Array::scalar(*number).reshape(each.y().shape());
    return each;
  });
}

Dataset renumbered(const Dataset &dataset, const Classes &wanted) {
  std::vector<std::int64_t> numbers;
  for (const std::string &name : dataset.classes)
    numbers.push_back(wanted.numberOf(name));
  Dataset result = dataset.map([numbers](Example example) {
    Array labels = example.y().astype(DType::I64).clone();
    for (std::int64_t &label : labels.data<std::int64_t>())
      if (label >= 0 && label < std::ssize(numbers))
        label = numbers[label];
    example.labels.front().array = labels;
    return example;
  });
  result.classes = wanted.names();
  return result;
}

} // namespace weft::data
