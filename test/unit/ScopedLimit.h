#pragma once

#include <gtest/gtest.h>

#include <csignal>
#include <sys/resource.h>

namespace weft::test {

/// Lowers a limit of this process until the end of the scope. Meanwhile a write
/// past `RLIMIT_FSIZE` fails, as on a full disk, and does not end the process.
class ScopedLimit {
public:
  ScopedLimit(int resource, rlim_t limit)
      : resource(resource), handler(std::signal(SIGXFSZ, SIG_IGN)) {
    EXPECT_EQ(getrlimit(resource, &usual), 0);
    rlimit lowered = {limit, usual.rlim_max};
    EXPECT_EQ(setrlimit(resource, &lowered), 0);
  }
  ScopedLimit(const ScopedLimit &) = delete;
  ~ScopedLimit() {
    setrlimit(resource, &usual);
    std::signal(SIGXFSZ, handler);
  }

private:
  int resource;
  void (*handler)(int);
  rlimit usual = {};
};

} // namespace weft::test
