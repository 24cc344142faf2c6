#include "runtime/Rpc.h"

#include "runtime/Environment.h"
#include "runtime/Fail.h"
#include "runtime/Timeouts.h"
#include "runtime/Transports.h"
#include "runtime/transports/Grpc.h"

namespace weft::rpc {

using distribute::ClusterOptions;

static constexpr std::size_t kMaxTokenBytes = 4096;

static std::string trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string::npos)
    return "";
  return std::string(
      text.substr(first, text.find_last_not_of(kSpace) + 1 - first));
}

ClusterOptions withDefaults(ClusterOptions options) {
  options.token = trimmed(options.token);
  if (options.token.empty())
    options.token = trimmed(environment("WEFT_TOKEN"));
  if (options.token.size() > kMaxTokenBytes)
    fail(ErrorCode::InvalidArgument, "the token has {} bytes; the limit is {}",
         options.token.size(), kMaxTokenBytes);

  options.timeout = timeoutOf(options);

  if (options.tlsCertificate.empty() != options.tlsKey.empty() ||
      options.tlsCertificate.empty() != options.tlsAuthority.empty())
    fail(ErrorCode::InvalidArgument,
         "mutual TLS needs all of a certificate (--tls-cert), its key "
         "(--tls-key) and an authority (--tls-ca)");
  return options;
}

std::shared_ptr<Peer> dial(const std::string &address, const std::string &name,
                           const ClusterOptions &options,
                           std::stop_token stop) {
  return std::shared_ptr<Peer>(
      WEFT_TRANSPORT(weftDial)(address, name, withDefaults(options), stop));
}

std::unique_ptr<Listener> listen(const std::string &address, Handlers handlers,
                                 const ClusterOptions &options,
                                 OnRefusal onRefusal) {
  return std::unique_ptr<Listener>(
      WEFT_TRANSPORT(weftListen)(address, std::move(handlers),
                                 withDefaults(options), std::move(onRefusal)));
}

bool isLoopback(const std::string &address) {
  return WEFT_TRANSPORT(weftIsLoopback)(address);
}

} // namespace weft::rpc
