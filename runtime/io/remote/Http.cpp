#include "runtime/io/remote/Http.h"

#include "runtime/Environment.h"
#include "runtime/Pool.h"
#include "runtime/ToNumber.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <locale>
#include <memory>

namespace weft::remote {
namespace {

using Clock = std::chrono::steady_clock;

constexpr long kMostRedirects = 10;
/// A transfer must move this much within each timeout, or end.
constexpr curl_off_t kLeastProgress = 16 << 10;
/// Of bodies that are held in memory: a listing, and an error's text.
constexpr std::size_t kLongestAnswer = 256 << 20, kLongestComplaint = 64 << 10;

/// A handle keeps its connections, so handles are borrowed and given back.
class Handle {
public:
  Handle() : lease(pool().take(nullptr, curl_easy_cleanup)) {
    if (!*lease)
      lease->reset(curl_easy_init());
    curl = lease->get();
    if (!curl)
      throw Failure(ErrorCode::Internal, "libcurl has failed to start");
  }
  Handle(const Handle &) = delete;
  ~Handle() { curl_easy_reset(curl); }

  template <typename Value> void set(CURLoption option, Value value) const {
    curl_easy_setopt(curl, option, value);
  }
  std::string text(CURLINFO what) const {
    const char *value = nullptr;
    curl_easy_getinfo(curl, what, &value);
    return value ? value : "";
  }

  CURL *curl = nullptr;

private:
  using Handles = Pool<std::unique_ptr<CURL, void (*)(CURL *)>>;

  /// Never destroyed, since a file may be written as the process exits.
  static const Handles &pool() {
    static const Handles &handles = *new Handles;
    return handles;
  }

  Handles::Lease lease;
};

ErrorCode codeOf(CURLcode result) {
  switch (result) {
  case CURLE_PEER_FAILED_VERIFICATION:
  case CURLE_SSL_CACERT_BADFILE:
    return ErrorCode::PermissionDenied;
  case CURLE_URL_MALFORMAT:
  case CURLE_UNSUPPORTED_PROTOCOL:
  case CURLE_TOO_MANY_REDIRECTS:
    return ErrorCode::Io;
  default:
    return ErrorCode::Unavailable;
  }
}

class Transfer {
public:
  explicit Transfer(const Request &request) : request(request) {
    setRoute();
    setContents();
  }

  Response run() && {
    CURLcode result = curl_easy_perform(handle.curl);
    if (thrown)
      std::rethrow_exception(thrown);
    if (result != CURLE_OK && !hasEnough)
      throw Failure(codeOf(result),
                    *complaint ? complaint : curl_easy_strerror(result));
    begin();
    response.redirect = handle.text(CURLINFO_REDIRECT_URL);
    return std::move(response);
  }

private:
  void setRoute() {
    handle.set(CURLOPT_URL, request.url.c_str());
    handle.set(CURLOPT_PROTOCOLS_STR, "http,https");
    handle.set(CURLOPT_FOLLOWLOCATION, long{request.followsRedirects});
    handle.set(CURLOPT_MAXREDIRS, kMostRedirects);
    handle.set(CURLOPT_REDIR_PROTOCOLS_STR,
               request.url.starts_with("https") ? "https" : "http,https");
    handle.set(CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
    if (std::string file(environment("SSL_CERT_FILE")); !file.empty())
      handle.set(CURLOPT_CAINFO, file.c_str());
    handle.set(CURLOPT_NOSIGNAL, 1L);
    handle.set(CURLOPT_ERRORBUFFER, complaint);
    handle.set(CURLOPT_CONNECTTIMEOUT_MS,
               static_cast<long>(patience.count() * 1000));
    handle.set(CURLOPT_NOPROGRESS, 0L);
    handle.set(CURLOPT_XFERINFOFUNCTION, &onProgress);
    handle.set(CURLOPT_XFERINFODATA, this);
  }

  void setContents() {
    handle.set(CURLOPT_USERAGENT, "weft");
    for (const std::string &header : request.headers)
      headers.reset(curl_slist_append(headers.release(), header.c_str()));
    headers.reset(curl_slist_append(headers.release(), "Expect:"));
    handle.set(CURLOPT_HTTPHEADER, headers.get());
    handle.set(CURLOPT_BUFFERSIZE, 256L << 10);
    handle.set(CURLOPT_WRITEFUNCTION, &onBody);
    handle.set(CURLOPT_WRITEDATA, this);
    handle.set(CURLOPT_CUSTOMREQUEST, request.method);
    if (std::string_view method = request.method;
        method != "PUT" && method != "POST")
      return;
    handle.set(CURLOPT_UPLOAD, 1L);
    handle.set(CURLOPT_INFILESIZE_LARGE,
               static_cast<curl_off_t>(request.upload.size));
    handle.set(CURLOPT_READFUNCTION, &onUpload);
    handle.set(CURLOPT_READDATA, this);
    // If an old connection breaks, libcurl sends the request again unasked.
    handle.set(CURLOPT_FRESH_CONNECT, long{request.upload.size > 0});
  }

  /// Reads the head of the answer, once.
  void begin() {
    if (response.status != 0)
      return;
    curl_easy_getinfo(handle.curl, CURLINFO_RESPONSE_CODE, &response.status);
    response.url = handle.text(CURLINFO_EFFECTIVE_URL);
    for (curl_header *header = nullptr;
         (header =
              curl_easy_nextheader(handle.curl, CURLH_HEADER, -1, header));) {
      std::string name = header->name;
      for (char &c : name)
        c = std::tolower(c, std::locale::classic());
      response.headers[name] = header->value;
    }
    if (response.isSuccess() && request.begin)
      request.begin(response);
  }

  void receive(std::string_view piece) {
    begin();
    if (!response.isSuccess()) {
      response.body += piece;
      hasEnough = response.body.size() > kLongestComplaint;
    } else if (request.receive) {
      Clock::time_point start = Clock::now();
      hasEnough = !request.receive(piece);
      lastProgress += Clock::now() - start; // That was not the server's time.
    } else if ((response.body += piece).size() > kLongestAnswer) {
      throw Failure(ErrorCode::ResourceExhausted,
                    fmt::format("the answer is past the limit of {} MiB",
                                kLongestAnswer >> 20));
    }
  }

  /// A limit on the whole would cut off a large file, and one on silence would
  /// let a server trickle for ever.
  void checkProgress(curl_off_t moved) {
    Clock::time_point now = Clock::now();
    if (moved - movedBefore >= kLeastProgress) {
      movedBefore = moved;
      lastProgress = now;
    } else if (now - lastProgress > patience) {
      throw Failure(ErrorCode::Unavailable,
                    fmt::format("the server has stalled, with under {} KiB in "
                                "the {:g} s of WEFT_REMOTE_TIMEOUT",
                                kLeastProgress >> 10, patience.count()));
    }
  }

  /// No exception may pass through libcurl.
  template <typename Step> static bool succeeds(void *data, Step step) {
    auto &transfer = *static_cast<Transfer *>(data);
    try {
      if (!transfer.thrown)
        step(transfer);
    } catch (...) {
      transfer.thrown = std::current_exception();
    }
    return !transfer.thrown && !transfer.hasEnough;
  }

  static std::size_t onBody(char *bytes, std::size_t, std::size_t count,
                            void *data) {
    auto step = [&](Transfer &self) { self.receive({bytes, count}); };
    return succeeds(data, step) ? count : 0;
  }

  static std::size_t onUpload(char *bytes, std::size_t, std::size_t count,
                              void *data) {
    auto step = [&](Transfer &self) {
      const Upload &upload = self.request.upload;
      count = std::min(count, upload.size - self.sent);
      if (count > 0)
        upload.read(self.sent, std::as_writable_bytes(std::span(bytes, count)));
      self.sent += count;
    };
    return succeeds(data, step) ? count : CURL_READFUNC_ABORT;
  }

  static int onProgress(void *data, curl_off_t, curl_off_t down, curl_off_t,
                        curl_off_t up) {
    auto step = [&](Transfer &self) { self.checkProgress(down + up); };
    return succeeds(data, step) ? 0 : 1;
  }

  const Request &request;
  const Seconds patience = timeout();
  Response response;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{
      nullptr, curl_slist_free_all};
  char complaint[CURL_ERROR_SIZE] = {};
  std::exception_ptr thrown;
  bool hasEnough = false;
  std::uint64_t sent = 0;
  curl_off_t movedBefore = 0;
  Clock::time_point lastProgress = Clock::now();
  /// Last, since it points to the others until it is given back.
  Handle handle;
};

} // namespace

std::string Response::header(const std::string &name) const {
  auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Failure Response::failure() const {
  auto saying = [&](ErrorCode code, std::string_view cause) {
    Failure failure(code, fmt::format("{} (HTTP {})", cause, status));
    failure.pause =
        Seconds(toNumber<std::uint64_t>(header("retry-after")).value_or(0));
    return failure;
  };
  if (status == 404 || status == 410)
    return saying(ErrorCode::NotFound, "there is no such file");
  if (status == 401 || status == 403 || status == 407)
    return saying(ErrorCode::PermissionDenied, "the server denies access");
  if (status == 408 || status == 429 || (status >= 500 && status != 501))
    return saying(ErrorCode::Unavailable, "the server is busy or failing");
  return saying(ErrorCode::Io, "the server has not done as asked");
}

Response perform(const Request &request) { return Transfer(request).run(); }

std::string encoded(std::string_view text, std::string_view kept) {
  std::string result;
  for (char c : text)
    if (std::isalnum(c, std::locale::classic()) ||
        kept.find(c) != std::string_view::npos)
      result += c;
    else
      result += fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return result;
}

} // namespace weft::remote
