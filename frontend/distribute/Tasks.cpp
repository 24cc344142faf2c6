#include "frontend/distribute/Tasks.h"

#include "runtime/Fail.h"
#include "runtime/ToNumber.h"

#include <algorithm>
#include <cctype>

namespace weft::distribute {

std::string Task::name() const {
  return fmt::format("/job:{}/task:{}", job, index);
}

Task canonical(const Task &task) {
  return task.job == "master" ? Task{std::string(kChief), task.index} : task;
}

bool trains(const Task &task) {
  return canonical(task).job == kChief || task.job == kWorker;
}

std::optional<int> parseIndex(std::string_view text) {
  return text.starts_with('-') ? std::nullopt : toNumber<int>(text);
}

bool isWord(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [marks](unsigned char c) {
    return (c < 0x80 && std::isalnum(c)) ||
           marks.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

static bool isHost(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']'))
    return isWord(host.substr(1, host.size() - 2), ":.%");
  return isWord(host, ".-_");
}

void checkAddress(std::string_view address, std::string_view owner) {
  constexpr int kLastPort = 65535;
  std::size_t colon = address.rfind(':');
  if (colon == std::string_view::npos || !isHost(address.substr(0, colon)))
    fail(ErrorCode::InvalidArgument,
         "{} is {}, which is not a host:port such as node1:2222 or [::1]:2222",
         owner, excerpt(address));
  int port = parseIndex(address.substr(colon + 1)).value_or(0);
  if (port < 1 || port > kLastPort)
    fail(ErrorCode::InvalidArgument,
         "{} is {}, whose port is not a number from 1 to {}", owner,
         excerpt(address), kLastPort);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kMaxShown = 80;
  return fmt::format("{:?}{}", text.substr(0, kMaxShown),
                     text.size() > kMaxShown ? "..." : "");
}

} // namespace weft::distribute
