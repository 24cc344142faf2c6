#include "runtime/transports/Security.h"

#include "runtime/Fail.h"
#include "runtime/Files.h"

#include <arpa/inet.h>
#include <array>
#include <cstring>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <unistd.h>

namespace weft::rpc {

using distribute::ClusterOptions;
using IpAddress = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

/// Null if `host` is a name. Names are never looked up: one may not resolve
/// yet, may be a service's, or may mean loopback only on its own machine.
static IpAddress parseIp(std::string host, const std::string &port) {
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);
  addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                 .ai_socktype = SOCK_STREAM};
  addrinfo *found = nullptr;
  getaddrinfo(host.c_str(), port.c_str(), &hints, &found);
  return {found, freeaddrinfo};
}

static std::string hostOf(const std::string &address) {
  std::string host = address.substr(0, address.rfind(':'));
  // One family, or a port that is taken in only one would pass for free.
  return strcasecmp(host.c_str(), "localhost") == 0 ? "127.0.0.1" : host;
}

bool namesLoopback(const std::string &address) {
  IpAddress ip = parseIp(hostOf(address), "0");
  if (!ip)
    return false;
  if (ip->ai_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(
        &reinterpret_cast<sockaddr_in6 *>(ip->ai_addr)->sin6_addr);
  in_addr number = reinterpret_cast<sockaddr_in *>(ip->ai_addr)->sin_addr;
  return ntohl(number.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/// The errno of binding, or 0. gRPC would tell only its log why it cannot.
static int tryBinding(const addrinfo &ip) {
  FileDescriptor probe(socket(ip.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!probe)
    return errno;
  int yes = 1;
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  return bind(probe.get(), ip.ai_addr, ip.ai_addrlen) == 0 ? 0 : errno;
}

std::string addressToBind(const std::string &address,
                          const ClusterOptions &options) {
  std::size_t colon = address.rfind(':');
  std::string host = hostOf(address), port = address.substr(colon + 1);
  if (colon == std::string::npos || port.empty() || !parseIp("127.0.0.1", port))
    fail(ErrorCode::InvalidArgument, "'{}' is not a host:port", address);

  IpAddress ip = parseIp(host, port);
  bool staysLocal = namesLoopback(address);
  if (!staysLocal && options.token.empty() && options.tlsCertificate.empty() &&
      !options.insecure)
    fail(ErrorCode::PermissionDenied,
         "will not listen at {}, where any machine that can reach it could "
         "connect; give a token (--token-file or WEFT_TOKEN), mutual TLS "
         "(--tls-cert, --tls-key and --tls-ca) or --insecure",
         address);

  int error = ip ? tryBinding(*ip) : EADDRNOTAVAIL;
  if (error == EADDRNOTAVAIL && !staysLocal) {
    // To gRPC, this is every interface of both families.
    host = "0.0.0.0";
    error = tryBinding(*parseIp(host, port));
  }
  if (error == EADDRINUSE)
    fail(ErrorCode::Io, "cannot listen at {}: port {} is in use", address,
         port);
  if (error != 0)
    fail(ErrorCode::Io, "cannot listen at {}: {}", address,
         std::strerror(error));
  return host + ":" + port;
}

std::optional<TlsFiles> readTlsFiles(const ClusterOptions &options) {
  if (options.tlsCertificate.empty())
    return std::nullopt;

  // gRPC would take any text, and then fail each connection without a reason.
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> trial(
      SSL_CTX_new(TLS_method()), SSL_CTX_free);
  SSL_CTX_set_default_passwd_cb(trial.get(),
                                [](char *, int, int, void *) { return 0; });
  auto check = [](int result, const std::filesystem::path &file,
                  const char *what) {
    ERR_clear_error();
    if (result == 1)
      return;
    if (access(file.c_str(), R_OK) != 0)
      fail(ErrorCode::NotFound, "cannot read {}: {}", file.string(),
           std::strerror(errno));
    fail(ErrorCode::InvalidArgument, "{} does not hold {} in PEM form",
         file.string(), what);
  };
  check(SSL_CTX_use_certificate_chain_file(trial.get(),
                                           options.tlsCertificate.c_str()),
        options.tlsCertificate, "a certificate");
  check(SSL_CTX_use_PrivateKey_file(trial.get(), options.tlsKey.c_str(),
                                    SSL_FILETYPE_PEM) == 1 &&
            SSL_CTX_check_private_key(trial.get()) == 1,
        options.tlsKey, "the certificate's unencrypted key");
  check(SSL_CTX_load_verify_file(trial.get(), options.tlsAuthority.c_str()),
        options.tlsAuthority, "an authority's certificate");
  return TlsFiles{readFile(options.tlsCertificate), readFile(options.tlsKey),
                  readFile(options.tlsAuthority)};
}

bool isSameToken(std::string_view given, std::string_view expected) {
  // Digests have one length, whatever the tokens' lengths.
  auto digest = [](std::string_view token) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes;
    SHA256(reinterpret_cast<const unsigned char *>(token.data()), token.size(),
           bytes.data());
    return bytes;
  };
  return CRYPTO_memcmp(digest(given).data(), digest(expected).data(),
                       SHA256_DIGEST_LENGTH) == 0;
}

} // namespace weft::rpc
