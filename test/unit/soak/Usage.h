#pragma once

#include <cstdint>
#include <ostream>

namespace weft::test {

/// What this process holds.
struct Usage {
  static Usage now();

  std::int64_t heapKiB, residentKiB, mappings, files, threads;
};

std::ostream &operator<<(std::ostream &out, const Usage &usage);

/// Fails the test unless each figure has grown by at most that of `allowance`.
void expectGrowthWithin(const Usage &before, const Usage &after,
                        const Usage &allowance);

} // namespace weft::test
