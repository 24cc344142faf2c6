#include "runtime/io/remote/HdfsAddress.h"

#include "runtime/Environment.h"
#include "runtime/Fail.h"
#include "runtime/io/RemoteFiles.h"
#include "runtime/io/remote/Http.h"

#include <pwd.h>
#include <sstream>
#include <unistd.h>

namespace weft::remote {
namespace {

/// Hadoop 3's defaults.
constexpr std::string_view kHttpPort = ":9870", kHttpsPort = ":9871";
constexpr std::string_view kUnreserved = "-._~";

std::string loginName() {
  passwd entry = {}, *found = nullptr;
  std::vector<char> room(16 << 10);
  getpwuid_r(geteuid(), &entry, room.data(), room.size(), &found);
  return found ? entry.pw_name : "";
}

std::string credentialsOf(std::string user) {
  if (std::string token = delegationToken(); !token.empty())
    return "&delegation=" + encoded(token, kUnreserved);
  if (user.empty())
    user = environment("HADOOP_USER_NAME");
  if (user.empty())
    user = loginName();
  return user.empty() ? "" : "&user.name=" + encoded(user, kUnreserved);
}

std::vector<std::string> configuredNameNodes() {
  std::vector<std::string> nodes;
  std::istringstream list(std::string(environment("WEFT_HDFS_NAMENODES")));
  for (std::string node; std::getline(list >> std::ws, node, ',');) {
    if (!node.starts_with("http://") && !node.starts_with("https://"))
      fail(ErrorCode::InvalidArgument,
           "WEFT_HDFS_NAMENODES holds '{}', but must be like "
           "http://one:9870,http://two:9870",
           node);
    nodes.push_back(node.substr(0, node.find_last_not_of("/ ") + 1));
  }
  return nodes;
}

} // namespace

HdfsAddress::HdfsAddress(const std::string &url) {
  std::string scheme = schemeOf(url);
  std::string host = url.substr(scheme.size() + 3);
  std::size_t slash = std::min(host.find('/'), host.size());
  path = std::filesystem::path("/" + host.substr(slash)).lexically_normal();
  path = "/" + path.erase(0, path.find_first_not_of('/'));
  if (path.size() > 1 && path.ends_with('/'))
    path.pop_back();
  host.erase(slash);

  std::size_t at = host.rfind('@');
  std::string user = at == std::string::npos ? "" : host.substr(0, at);
  host.erase(0, at + 1);
  if (user.find(':') != std::string::npos ||
      (url.find('?') != std::string::npos &&
       url.find("delegation=") != std::string::npos))
    failTo("use", url, ErrorCode::Unsupported,
           "a secret in a URL would show in messages and logs; put a "
           "delegation token in WEFT_HDFS_TOKEN");
  credentials = credentialsOf(user);

  // The colons of an IPv6 address are in brackets.
  std::size_t colon = host.find(':', host.find(']') + 1);
  if (scheme == "hdfs") {
    nameNodes = configuredNameNodes();
    if (!nameNodes.empty())
      return;
    // Its port is for Hadoop's RPC.
    host = host.substr(0, std::exchange(colon, std::string::npos));
  }
  if (host.empty())
    failTo("use", url, ErrorCode::Unsupported,
           scheme == "hdfs" ? "it names no host; set WEFT_HDFS_NAMENODES"
                            : "it names no host");
  bool isSecure = scheme == "swebhdfs";
  if (colon == std::string::npos)
    host += isSecure ? kHttpsPort : kHttpPort;
  nameNodes = {(isSecure ? "https://" : "http://") + host};
}

} // namespace weft::remote
