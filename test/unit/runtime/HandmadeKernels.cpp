// Kernels as the compiler would emit them, with one task an element.

#include <cstdint>

template <typename T> static T *at(void *const *buffers, int index) {
  return static_cast<T *>(buffers[index]);
}

extern "C" {

void add(void *const *buffers, std::int64_t first, std::int64_t end) {
  for (std::int64_t i = first; i < end; ++i)
    at<float>(buffers, 2)[i] =
        at<float>(buffers, 0)[i] + at<float>(buffers, 1)[i];
}

void multiply(void *const *buffers, std::int64_t first, std::int64_t end) {
  for (std::int64_t i = first; i < end; ++i)
    at<float>(buffers, 2)[i] =
        at<float>(buffers, 0)[i] * at<float>(buffers, 1)[i];
}

void isNotNegative(void *const *buffers, std::int64_t first, std::int64_t end) {
  for (std::int64_t i = first; i < end; ++i)
    at<bool>(buffers, 1)[i] = at<float>(buffers, 0)[i] >= 0;
}

void tellAddresses(void *const *buffers, std::int64_t, std::int64_t) {
  at<void *>(buffers, 1)[0] = buffers[0];
  at<void *>(buffers, 1)[1] = buffers[1];
}
}
