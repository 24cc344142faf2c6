// No input may lead to the network or to machine code. These take the place of
// the C library's functions, through which either would have to go.
#include "test/fuzz/Input.h"

using weft::fuzz::reportFinding;

// NOLINTBEGIN(readability-identifier-naming): they are the C library's names.
extern "C" {
int socket(int, int, int) { reportFinding("a socket was opened"); }

int getaddrinfo(const char *, const char *, const void *, void *) {
  reportFinding("a name was looked up");
}

/// Kernels are linked and loaded from such files.
int memfd_create(const char *, unsigned) {
  reportFinding("machine code was made or loaded");
}
}
// NOLINTEND(readability-identifier-naming)
