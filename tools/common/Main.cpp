#include "tools/common/Main.h"

#include "runtime/Fail.h"

#include <csignal>
#include <cstdio>
#include <iostream>
#include <new>
#include <system_error>

namespace weft {

constexpr int kSuccess = 0, kFailure = 1, kBadUsage = 2;

/// The message, if `error` says that memory has run out, and otherwise null.
static const char *shortageIn(const std::exception &error) {
  if (dynamic_cast<const std::bad_alloc *>(&error))
    return "out of memory";
  const auto *refusal = dynamic_cast<const std::system_error *>(&error);
  if (refusal && refusal->code() == std::errc::resource_unavailable_try_again)
    return "cannot start a thread: out of memory, or at the limit of processes";
  return nullptr;
}

/// A shortage may meet a destructor or the top of a thread, where nothing can
/// catch it. Anything else that gets there is a bug, and aborts as usual.
static void exitOnUncaughtShortage(std::string_view program) {
  static std::string name(program);
  static std::terminate_handler usual = std::set_terminate([] {
    try {
      if (std::exception_ptr thrown = std::current_exception())
        std::rethrow_exception(thrown);
    } catch (const std::exception &error) {
      if (const char *shortage = shortageIn(error)) {
        std::fprintf(stderr, "%s: error: %s\n", name.c_str(), shortage);
        std::_Exit(kFailure);
      }
    }
    usual();
  });
}

int runMain(std::string_view name, const std::function<void()> &body) {
  // Past `ulimit -f`, a write must fail, so that its draft is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  exitOnUncaughtShortage(name);
  auto report = [&](std::string_view message) {
    std::cerr << name << ": error: " << message << '\n';
  };
  try {
    body();
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      fail(ErrorCode::Io, "cannot write to standard output");
    return kSuccess;
  } catch (const UsageError &error) {
    report(error.what());
    std::cerr << "Run with --help for usage.\n";
    return kBadUsage;
  } catch (const std::exception &error) {
    const char *shortage = shortageIn(error);
    report(shortage ? shortage : error.what());
  }
  return kFailure;
}

} // namespace weft
