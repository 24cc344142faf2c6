#include "runtime/ToNumber.h"
#include "runtime/io/RemoteFiles.h"
#include "runtime/io/remote/File.h"
#include "runtime/io/remote/Http.h"

#include <curl/curl.h>
#include <fmt/format.h>

namespace weft::remote {
namespace {

constexpr long kPartialContent = 206, kRangeNotSatisfiable = 416;

/// From a Content-Range, which is like "bytes 0-9/100" or "bytes */100".
struct Range {
  explicit Range(const Response &response) {
    constexpr std::string_view kUnit = "bytes ";
    std::string text = response.header("content-range");
    if (!text.starts_with(kUnit))
      return;
    text.erase(0, kUnit.size());
    first = toNumber<std::uint64_t>(text.substr(0, text.find('-')));
    total = toNumber<std::uint64_t>(text.substr(text.find('/') + 1));
  }

  std::optional<std::uint64_t> first, total;
};

Status statusOf(const Response &response) {
  Status status{.tag = response.header("etag"),
                .isCacheable = true,
                .hasRanges = response.status == kPartialContent};
  status.size =
      status.hasRanges
          ? Range(response).total
          : toNumber<std::uint64_t>(response.header("content-length"));
  status.isFolder = response.url.ends_with('/') &&
                    response.header("content-type").starts_with("text/html");
  if (status.tag.empty()) {
    auto timeOf = [](const std::string &date) {
      return curl_getdate(date.c_str(), nullptr);
    };
    status.tag = response.header("last-modified");
    // A time in seconds would hide a second change within the same one.
    status.isCacheable = !status.tag.empty() &&
                         timeOf(status.tag) < timeOf(response.header("date"));
  }
  return status;
}

class WebFile : public File {
public:
  using File::File;

  /// It asks for one byte, since a signed URL serves GET and not HEAD.
  std::optional<Status> status() const override {
    return retry("read", url, [&]() -> std::optional<Status> {
      Request request = requestFor(0, 1);
      // To stop costs the connection, so only the whole file is refused.
      request.receive = [count =
                             std::size_t{0}](std::string_view piece) mutable {
        return (count += piece.size()) <= 1;
      };
      Response response = perform(request);
      if (response.isSuccess())
        return statusOf(response);
      if (response.status == kRangeNotSatisfiable)
        return Status{.size = 0};
      if (response.failure().code() == ErrorCode::NotFound)
        return std::nullopt;
      throw response.failure();
    });
  }

private:
  Request requestFor(std::uint64_t offset, std::uint64_t end) const {
    // Spaces and accents are encoded as a browser would, and escapes are kept.
    std::string scheme = schemeOf(url);
    std::size_t path = std::min(url.find('/', scheme.size() + 3), url.size());
    Request request{.url = scheme +
                           url.substr(scheme.size(), path - scheme.size()) +
                           encoded(url.substr(path), "-._~:/?#[]@!$&'()*+,;=%"),
                    .headers = {"Accept-Encoding: identity"},
                    .followsRedirects = true};
    if (end != kToTheEnd)
      request.headers.push_back(
          fmt::format("Range: bytes={}-{}", offset, end - 1));
    else if (offset > 0)
      request.headers.push_back(fmt::format("Range: bytes={}-", offset));
    return request;
  }

  static void checkVersion(const Status &now, std::optional<Status> &version) {
    if (!version)
      version = now;
    if (now.tag != version->tag ||
        (now.size && version->size && now.size != version->size))
      throw changed();
  }

  void fetch(std::optional<Status> &version, std::uint64_t offset,
             std::uint64_t end, const Take &take) const override {
    auto last = [&] {
      return std::min(end, version ? version->size.value_or(end) : end);
    };
    if (offset >= last())
      return;
    // Where in the file the next piece lies. A server may ignore the range.
    std::uint64_t position = 0;
    Request request = requestFor(offset, end);
    request.begin = [&](const Response &response) {
      checkVersion(statusOf(response), version);
      if (response.status == kPartialContent)
        position = Range(response).first.value_or(kToTheEnd);
      if (position > offset)
        throw Failure(ErrorCode::Io, "the server has sent another part of it");
    };
    request.receive = [&](std::string_view piece) {
      std::uint64_t start = std::exchange(position, position + piece.size());
      if (std::uint64_t stop = std::min(position, last()); stop > offset) {
        take(piece.substr(offset - start, stop - offset), version->size);
        offset = stop;
      }
      return position <= last();
    };
    Response response = perform(request);
    if (response.status == kRangeNotSatisfiable)
      throw changed();
    if (!response.isSuccess())
      throw response.failure();
    if (last() != kToTheEnd && offset < last())
      throw cutOff();
  }
};

} // namespace

std::unique_ptr<File> webFile(const std::string &url) {
  std::string_view rest =
      std::string_view(url).substr(schemeOf(url).size() + 3);
  if (rest.substr(0, rest.find_first_of("/?")).find('@') !=
      std::string_view::npos)
    failTo("use", url, ErrorCode::Unsupported,
           "a password in a URL would show in messages and logs; put the user "
           "and the password in ~/.netrc");
  return std::make_unique<WebFile>(url);
}

} // namespace weft::remote
