#include "tools/weft/Output.h"

#include "runtime/Files.h"

#include <fmt/format.h>

#include <cstdio>

namespace weft::cli {

void printJson(const Json &object) {
  fmt::print("{}\n", object.dump(-1, ' ', /*ensure_ascii=*/false,
                                 Json::error_handler_t::replace));
  std::fflush(stdout);
}

std::vector<Port> portsOf(const std::vector<NamedArray> &arrays) {
  std::vector<Port> ports;
  ports.reserve(arrays.size());
  for (const auto &[name, array] : arrays)
    ports.push_back({name, array.type()});
  return ports;
}

Json toJson(const ArrayType &type) {
  Json shape = Json::array();
  for (std::int64_t size : type.shape)
    shape.push_back(size == kUnknown ? Json() : Json(size));
  return {{"dtype", info(type.dtype).name}, {"shape", shape}};
}

Json toJson(const std::vector<Port> &ports) {
  Json list = Json::array();
  for (const Port &port : ports) {
    list.push_back({{"name", port.name}});
    list.back().update(toJson(port.type));
  }
  return list;
}

Json toJson(const std::vector<nn::Score> &scores) {
  Json object = Json::object();
  for (const nn::Score &score : scores)
    object[score.name] = score.value;
  return object;
}

std::string formatScores(const std::vector<nn::Score> &scores) {
  std::vector<std::string> parts;
  parts.reserve(scores.size());
  for (const auto &[name, value] : scores) {
    bool plain =
        value == 0 || (std::abs(value) > 1e-3 && std::abs(value) < 1e6);
    parts.push_back(plain ? fmt::format("{} {:.4f}", name, value)
                    : std::isnan(value)
                        ? name + " nan"
                        : fmt::format("{} {:.3e}", name, value));
  }
  return fmt::format("{}", fmt::join(parts, "  "));
}

std::string formatCount(std::int64_t count) {
  return fmt::format("{}",
                     fmt::group_digits(static_cast<std::uint64_t>(count)));
}

std::string formatBytes(std::int64_t bytes) {
  if (bytes < 1024)
    return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes);
  std::string_view unit;
  for (std::string_view larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (amount < 1024)
      break;
    amount /= 1024;
    unit = larger;
  }
  return fmt::format("{:.1f} {}", amount, unit);
}

void printTable(const std::vector<Row> &rows, std::size_t firstNumber) {
  std::vector<std::size_t> widths;
  for (const Row &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row &row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += i < firstNumber ? fmt::format("{:<{}}  ", row[i], widths[i])
                              : fmt::format("{:>{}}  ", row[i], widths[i]);
    line.erase(line.find_last_not_of(' ') + 1);
    fmt::print("{}\n", line);
  }
}

void writeText(const std::optional<std::filesystem::path> &path,
               const std::string &text) {
  if (path)
    writeFile(*path, text);
  else
    fmt::print("{}", text);
}

} // namespace weft::cli
