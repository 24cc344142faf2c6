// One request and its answer, by libcurl.
#pragma once

#include "runtime/io/remote/Retries.h"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace weft::remote {

struct Response {
  bool isSuccess() const { return status / 100 == 2; }
  /// By its name in lower case. Empty if there is none.
  std::string header(const std::string &name) const;
  /// What the status alone says went wrong.
  Failure failure() const;

  long status = 0;
  std::map<std::string, std::string> headers;
  /// Where any redirects ended, and where one that was not followed leads.
  std::string url, redirect;
  /// Unless `Request::receive` took it.
  std::string body;
};

struct Upload {
  std::uint64_t size = 0;
  std::function<void(std::uint64_t offset, std::span<std::byte>)> read;
};

struct Request {
  const char *method = "GET";
  std::string url;
  /// As in "Range: bytes=0-9".
  std::vector<std::string> headers;
  bool followsRedirects = false;
  Upload upload;
  /// Called once for a success, before any of its body.
  std::function<void(const Response &)> begin;
  /// Takes a success's body piece by piece, and returns whether to go on.
  std::function<bool(std::string_view)> receive;
};

/// Throws a `Failure` if no whole answer comes in time, and whatever the
/// request's functions throw. Connections stay open for later requests.
Response perform(const Request &request);

/// Percent-encodes the bytes that are neither letters, digits nor in `kept`.
std::string encoded(std::string_view text, std::string_view kept = "-._~/");

} // namespace weft::remote
