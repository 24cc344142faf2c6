// URLs, and the answers of web and WebHDFS servers. The linker puts `answer` in
// the place of `remote::perform`, so nothing is ever sent.
#include "runtime/io/remote/File.h"
#include "runtime/io/remote/NameNode.h"
#include "test/fuzz/Input.h"

#include <sstream>

namespace weft::fuzz {

using namespace remote;

/// A status and then a header on each line, and a body.
static const Parts *script;

Response answer(const Request &request) asm(
    "__wrap__ZN4weft6remote7performERKNS0_7RequestE");

Response answer(const Request &request) {
  Response response{.url = request.url};
  std::istringstream head(script->front());
  head >> response.status;
  for (std::string name; head >> name >> std::ws;)
    std::getline(head, response.headers[name]);
  response.redirect = response.header("location");
  if (response.isSuccess() && request.begin)
    request.begin(response);
  if (response.isSuccess() && request.receive)
    request.receive(partAt(*script, 1));
  else
    response.body = partAt(*script, 1);
  return response;
}

static void readWebAnswer(const Parts &parts) {
  script = &parts;
  std::unique_ptr<File> file = webFile("http://localhost/file");
  for (std::uint64_t end : {std::uint64_t{5}, kToTheEnd})
    attempt([&] {
      std::string taken;
      file->read(std::nullopt, 2, end,
                 [&](std::string_view piece, auto) { taken += piece; });
      require(taken.size() <= end - 2, "no more comes than was asked");
    });
  file->status();
}

static void readHdfsAnswer(const Parts &parts) {
  script = &parts;
  NameNode node(HdfsAddress("webhdfs://localhost/"));
  attempt([&] { node.status("/a"); });
  attempt([&] { node.list("/a", ""); });
  attempt([&] { std::ignore = node.rename("/a", "/b"); });
  attempt(
      [&] { node.open("/a", 0, 1, [](std::string_view) { return true; }); });
}

static void readUrl(const Parts &parts) {
  shown(parts[0]);
  fileName(parts[0]);
  if (!isUrl(parts[0]))
    throw Error(ErrorCode::InvalidArgument, "it is no URL");
  attempt([&] { webFile(parts[0]); });
  HdfsAddress address(parts[0]);
  require(address.path.starts_with('/'), "a path is absolute");
}

Readers remoteReaders() {
  setenv("WEFT_REMOTE_RETRIES", "0", /*replace=*/1);
  setenv("HADOOP_USER_NAME", "user", /*replace=*/1);
  return {
      {"http", readWebAnswer}, {"webhdfs", readHdfsAnswer}, {"url", readUrl}};
}

} // namespace weft::fuzz
