#pragma once

#include "weft/Array.h"

#include <cmath>

namespace weft::test {

/// Values in [-1, 1], which are the same on every member of a group.
inline Array waves(const Shape &shape) {
  Array array = Array::zeros(shape);
  float phase = 0;
  for (float &x : array.data<float>())
    x = std::sin(phase += 1.7F);
  return array;
}

} // namespace weft::test
