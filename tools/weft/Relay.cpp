#include "tools/weft/Relay.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>

namespace weft::cli {

constexpr std::size_t kLongestLine = 64 << 10;

void say(const std::string &text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

Relay::Relay(FileDescriptor pipe, std::string prefix)
    : pipe(std::move(pipe)), prefix(std::move(prefix)) {
  fcntl(this->pipe.get(), F_SETFL, O_NONBLOCK);
}

bool Relay::copySome() {
  std::array<char, 4096> buffer;
  ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
  ended = count == 0;
  for (ssize_t i = 0; i < count; ++i) {
    if (buffer[i] != '\n')
      line += buffer[i];
    if (buffer[i] == '\n' || line.size() == kLongestLine)
      endLine();
  }
  return count > 0;
}

void Relay::copyRest() {
  while (copySome()) {
  }
  if (!line.empty())
    endLine();
}

void Relay::endLine() {
  // Of a launcher's failed workers, only the first is reported, at the end.
  if (!prefix.empty() || !line.starts_with(kErrorLabel))
    say(prefix + line + '\n');
  bool hasWords = line.find_first_not_of(" -") != std::string::npos;
  if (hasWords && !last.starts_with(kErrorLabel))
    last = line;
  line.clear();
}

} // namespace weft::cli
