#include "runtime/transports/Route.h"

#include "runtime/Fail.h"
#include "runtime/Files.h"

#include <array>
#include <memory>
#include <netdb.h>
#include <optional>

namespace weft {

/// Connecting a datagram socket only asks the kernel for a route.
static std::optional<std::string> sourceTowards(const addrinfo &target) {
  FileDescriptor probe(socket(target.ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_storage storage;
  auto *source = reinterpret_cast<sockaddr *>(&storage);
  socklen_t length = sizeof storage;
  std::array<char, NI_MAXHOST> text;
  bool found = connect(probe.get(), target.ai_addr, target.ai_addrlen) == 0 &&
               getsockname(probe.get(), source, &length) == 0 &&
               getnameinfo(source, length, text.data(), text.size(), nullptr, 0,
                           NI_NUMERICHOST) == 0;
  return found ? std::optional(std::string(text.data())) : std::nullopt;
}

std::string sourceAddressTowards(const std::string &host) {
  addrinfo hints{.ai_socktype = SOCK_DGRAM}, *found = nullptr;
  if (int error = getaddrinfo(host.c_str(), "1", &hints, &found))
    fail(ErrorCode::Unavailable, "cannot look up {}: {}", host,
         gai_strerror(error));
  std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  // A name's IPv6 address may well be good on one link only.
  for (int family : {AF_INET, AF_INET6})
    for (const addrinfo *each = found; each; each = each->ai_next)
      if (each->ai_family == family)
        if (std::optional<std::string> source = sourceTowards(*each))
          return *source;
  fail(ErrorCode::Unavailable, "there is no route to {}", host);
}

} // namespace weft
