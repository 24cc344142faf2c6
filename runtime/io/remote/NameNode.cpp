#include "runtime/io/remote/NameNode.h"
#include "runtime/io/JsonChecks.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <atomic>

namespace weft::remote {
namespace {

using Json = nlohmann::json;

constexpr long kBadRequest = 400, kUnauthorized = 401;
/// A cluster may insist on it, whatever its value.
constexpr const char *kForgeryGuard = "X-XSRF-HEADER: weft";

/// The status says little: most exceptions come as 403.
constexpr std::pair<std::string_view, ErrorCode> kExceptions[] = {
    {"FileNotFoundException", ErrorCode::NotFound},
    {"AccessControlException", ErrorCode::PermissionDenied},
    {"AuthorizationException", ErrorCode::PermissionDenied},
    {"InvalidToken", ErrorCode::PermissionDenied},
    {"SecurityException", ErrorCode::PermissionDenied},
    {"AlreadyBeingCreatedException", ErrorCode::Unavailable},
    {"BlockMissingException", ErrorCode::Unavailable},
    {"ConnectException", ErrorCode::Unavailable},
    {"ObserverRetryOnActiveException", ErrorCode::Unavailable},
    {"RecoveryInProgressException", ErrorCode::Unavailable},
    {"RetriableException", ErrorCode::Unavailable},
    {"SafeModeException", ErrorCode::Unavailable},
    {"SocketTimeoutException", ErrorCode::Unavailable},
    {"StandbyException", ErrorCode::Unavailable},
    {"IllegalArgumentException", ErrorCode::Unsupported},
    {"UnsupportedOperationException", ErrorCode::Unsupported}};

Failure notWebHdfs(const Response &response) {
  return {ErrorCode::Io,
          fmt::format("the answer (HTTP {}) is not WebHDFS's; the port must be "
                      "the name node's for HTTP, such as 9870",
                      response.status)};
}

Json jsonOf(const Response &response) {
  try {
    requireJsonWithinLimits(response.body);
  } catch (const Error &error) {
    throw Failure(error.code(), error.what());
  }
  return Json::parse(response.body);
}

Failure failureOf(const Response &response) {
  std::string name, message;
  try {
    const Json exception = jsonOf(response).at("RemoteException");
    name = exception.at("exception");
    if (auto text = exception.find("message");
        text != exception.end() && text->is_string())
      message = *text;
  } catch (const Json::exception &) {
    if (response.status == kUnauthorized)
      return {ErrorCode::PermissionDenied,
              "the server denies access (HTTP 401); under Kerberos, put a "
              "delegation token in WEFT_HDFS_TOKEN"};
    ErrorCode code = response.failure().code();
    return code == ErrorCode::NotFound || code == ErrorCode::Io
               ? notWebHdfs(response)
               : response.failure();
  }
  ErrorCode code = response.status == kBadRequest ? ErrorCode::Unsupported
                   : response.status >= 500       ? ErrorCode::Unavailable
                                                  : ErrorCode::Io;
  for (const auto &[known, meaning] : kExceptions)
    if (name == known)
      code = meaning;
  // A standby cannot check a token, and says so inside another exception.
  if (code == ErrorCode::PermissionDenied &&
      message.find("StandbyException") != std::string::npos)
    code = ErrorCode::Unavailable;
  return {code, fmt::format("{}: {}", name, message)};
}

/// What `read` makes of an answer's JSON.
template <typename Read> auto parse(const Response &response, Read read) {
  try {
    return read(jsonOf(response));
  } catch (const Json::exception &) {
    throw notWebHdfs(response);
  }
}

bool booleanOf(const Response &response) {
  return parse(response,
               [](const Json &json) { return json.at("boolean").get<bool>(); });
}

HdfsStatus statusOf(const Json &json) {
  return {.name = json.at("pathSuffix"),
          .isFolder = json.at("type") == "DIRECTORY",
          .size = wholeNumber(json.at("length")),
          .id = wholeNumber(json.value("fileId", Json(0U))),
          .modifiedMilliseconds = wholeNumber(json.at("modificationTime")),
          .permission = json.value("permission", "")};
}

NameNode::Page pageOf(const Json &json) {
  NameNode::Page page;
  for (const Json &entry : json.at("FileStatuses").at("FileStatus")) {
    const std::string &name = page.entries.emplace_back(statusOf(entry)).name;
    if (name == "." || name == ".." || name.find('/') != std::string::npos)
      throw Failure(ErrorCode::Io,
                    fmt::format("it lists \"{}\", which is no name", name));
  }
  return page;
}

/// Sends `request` to the data node that the name node has named.
void follow(const Response &redirect, Request request) {
  if (redirect.url.starts_with("https:") &&
      !redirect.redirect.starts_with("https:"))
    throw Failure(ErrorCode::PermissionDenied,
                  "the name node leads to a data node without TLS");
  request.url = redirect.redirect;
  request.headers = {kForgeryGuard, "Content-Type: application/octet-stream"};
  if (Response response = perform(request); !response.isSuccess())
    throw failureOf(response);
}

} // namespace

Response NameNode::ask(Request request, const std::string &path,
                       const std::string &operation) const {
  // Of all files together, so that only the first meets the standby.
  static std::atomic<std::size_t> failovers;
  std::size_t turn = failovers;
  request.url =
      fmt::format("{}/webhdfs/v1{}?op={}{}", nodes[turn % nodes.size()],
                  encoded(path), operation, credentials);
  request.headers = {kForgeryGuard};
  try {
    Response response = perform(request);
    if (!response.isSuccess() && response.redirect.empty())
      throw failureOf(response);
    return response;
  } catch (const Failure &failure) {
    if (failure.code() == ErrorCode::Unavailable && nodes.size() > 1)
      failovers.compare_exchange_strong(turn, turn + 1);
    throw;
  }
}

std::optional<HdfsStatus> NameNode::status(const std::string &path) const {
  try {
    return parse(ask({}, path, "GETFILESTATUS"), [](const Json &json) {
      return statusOf(json.at("FileStatus"));
    });
  } catch (const Failure &failure) {
    if (failure.code() != ErrorCode::NotFound)
      throw;
    return std::nullopt;
  }
}

NameNode::Page NameNode::list(const std::string &path,
                              const std::string &after) const {
  try {
    std::string start = after.empty() ? "" : "&startAfter=" + encoded(after);
    return parse(ask({}, path, "LISTSTATUS_BATCH" + start),
                 [](const Json &json) {
                   const Json &listing = json.at("DirectoryListing");
                   Page page = pageOf(listing.at("partialListing"));
                   page.isLast = listing.at("remainingEntries") == 0;
                   return page;
                 });
  } catch (const Failure &failure) {
    // Older servers and some gateways have no pages.
    if (failure.code() != ErrorCode::Unsupported || !after.empty())
      throw;
    return parse(ask({}, path, "LISTSTATUS"), pageOf);
  }
}

void NameNode::open(
    const std::string &path, std::uint64_t offset, std::uint64_t length,
    const std::function<bool(std::string_view)> &receive) const {
  // A gateway sends the bytes itself.
  Request request{.receive = receive};
  Response response = ask(
      request, path, fmt::format("OPEN&offset={}&length={}", offset, length));
  if (!response.isSuccess())
    follow(response, request);
}

void NameNode::send(const char *method, const std::string &path,
                    const std::string &operation,
                    const Upload &contents) const {
  Response response = ask({.method = method}, path, operation);
  if (response.isSuccess())
    throw notWebHdfs(response);
  follow(response, {.method = method, .upload = contents});
}

void NameNode::create(const std::string &path, const std::string &permission,
                      const Upload &contents) const {
  send("PUT", path,
       permission.empty() ? "CREATE"
                          : "CREATE&permission=" + encoded(permission),
       contents);
}

void NameNode::append(const std::string &path, const Upload &contents) const {
  send("POST", path, "APPEND", contents);
}

bool NameNode::makeFolder(const std::string &path) const {
  return booleanOf(ask({.method = "PUT"}, path, "MKDIRS"));
}

bool NameNode::rename(const std::string &from, const std::string &to) const {
  Response response =
      ask({.method = "PUT"}, from,
          "RENAME&renameoptions=OVERWRITE&destination=" + encoded(to));
  // A server that knows the option answers with nothing.
  return (response.isSuccess() && response.body.empty()) || booleanOf(response);
}

bool NameNode::moveInto(const std::string &from,
                        const std::string &folder) const {
  return booleanOf(
      ask({.method = "PUT"}, from, "RENAME&destination=" + encoded(folder)));
}

void NameNode::remove(const std::string &path) const {
  if (!booleanOf(ask({.method = "DELETE"}, path, "DELETE")) && status(path))
    throw Failure(ErrorCode::Io, "the server has declined to remove it");
}

} // namespace weft::remote
