// libcublasLt: D = epilogue(alpha * op(A) * op(B) + beta * C), column-major.

#include "test/simulator/Stream.h"
#include "test/simulator/Tensor.h"

#include <cublasLt.h>

#include <cmath>
#include <cstring>

using namespace weft::simulator;

namespace {

constexpr cublasStatus_t kInvalid = CUBLAS_STATUS_INVALID_VALUE;
constexpr cublasStatus_t kUnsupported = CUBLAS_STATUS_NOT_SUPPORTED;

// Each field has the type and the default that cublasLt.h gives its attribute.

struct Layout {
  Element element;
  int64_t rows, columns, leading;
  int32_t batch = 1;
  int64_t batchStride = 0;

  /// As [batch, columns, rows], after the operation.
  Tensor tensor(int32_t operation = CUBLAS_OP_N) const {
    Tensor stored{element, {batch, columns, rows}, {batchStride, leading, 1}};
    return operation == CUBLAS_OP_N ? stored : stored.permuted({0, 2, 1});
  }
};

struct Operation {
  cublasComputeType_t compute;
  cudaDataType_t scale;
  int32_t onA = CUBLAS_OP_N, onB = CUBLAS_OP_N;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void *bias = nullptr;

  bool hasBias() const { return epilogue & CUBLASLT_EPILOGUE_BIAS; }
  bool hasRelu() const { return epilogue & CUBLASLT_EPILOGUE_RELU; }
};

struct Preference {
  uint64_t maxWorkspace = 0;
  uint32_t reductionSchemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::array<uint32_t, 4> alignments = {256, 256, 256, 256};
};

/// Inside a `cublasLtMatmulAlgo_t`. It needs all that its preference allowed.
struct Algorithm {
  uint64_t workspace;
  /// Of A, B, C, D and the bias.
  std::array<uint32_t, 5> alignments;
  uint32_t epilogue;
  bool isSlow;
};
static_assert(sizeof(Algorithm) <= sizeof(cublasLtMatmulAlgo_t));

using Libraries =
    Handles<cublasLtHandle_t, Context *, CUBLAS_STATUS_NOT_INITIALIZED>;
using Layouts = Handles<cublasLtMatrixLayout_t, Layout, kInvalid>;
using Operations = Handles<cublasLtMatmulDesc_t, Operation, kInvalid>;
using Preferences = Handles<cublasLtMatmulPreference_t, Preference, kInvalid>;

cublasStatus_t api(const char *name, auto body) {
  return call(name, CUBLAS_STATUS_EXECUTION_FAILED, body);
}

template <typename T> void assign(T &field, const void *value, size_t bytes) {
  require(value && bytes == sizeof(T), kInvalid,
          "the attribute takes {} bytes, not {}", sizeof(T), bytes);
  std::memcpy(&field, value, bytes);
}

Element elementOf(cudaDataType type) {
  switch (type) {
  case CUDA_R_16F:
    return Element::F16;
  case CUDA_R_16BF:
    return Element::BF16;
  case CUDA_R_32F:
    return Element::F32;
  case CUDA_R_64F:
    return Element::F64;
  default:
    throw Refusal{kUnsupported, "the data type is not simulated"};
  }
}

struct Matmul {
  Operation operation;
  Tensor a, b, c, d;

  Matmul(cublasLtMatmulDesc_t description, cublasLtMatrixLayout_t ofA,
         cublasLtMatrixLayout_t ofB, cublasLtMatrixLayout_t ofC,
         cublasLtMatrixLayout_t ofD)
      : operation(*Operations::at(description)),
        a(Layouts::at(ofA)->tensor(operation.onA)),
        b(Layouts::at(ofB)->tensor(operation.onB)),
        c(Layouts::at(ofC)->tensor()), d(Layouts::at(ofD)->tensor()) {
    for (cublasLtMatrixLayout_t each : {ofA, ofB, ofC, ofD}) {
      const Layout &layout = *Layouts::at(each);
      require(layout.rows > 0 && layout.columns > 0 && layout.batch > 0 &&
                  layout.leading >= layout.rows,
              kInvalid, "a matrix is empty, or its columns overlap");
      require(layout.element == d.element, kUnsupported,
              "mixed types are not simulated");
    }
    require(a.sizes == Ints{batch(), terms(), rows()} &&
                b.sizes == Ints{batch(), columns(), terms()} &&
                c.sizes == d.sizes,
            kInvalid, "the sizes of the matrices do not fit together");
    require(batch() == 1 || d.strides[0] >= d.strides[1] * columns(), kInvalid,
            "the results of a batch overlap");
    require(fitsComputeType(), kUnsupported,
            "the compute, scale and data types do not go together");
  }

  int64_t batch() const { return d.sizes[0]; }
  int64_t columns() const { return d.sizes[1]; }
  int64_t rows() const { return d.sizes[2]; }
  int64_t terms() const { return a.sizes[1]; }
  Tensor bias() const { return {d.element, {rows()}, {1}}; }

  bool fitsComputeType() const {
    switch (operation.compute) {
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
      return operation.scale == CUDA_R_32F && d.element != Element::F64;
    case CUBLAS_COMPUTE_32F_FAST_TF32:
      return operation.scale == CUDA_R_32F && d.element == Element::F32;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
      return operation.scale == CUDA_R_64F && d.element == Element::F64;
    default:
      return false;
    }
  }

  bool usesTf32() const {
    const char *setting = std::getenv("NVIDIA_TF32_OVERRIDE");
    std::string_view forced = setting ? setting : "";
    return operation.compute == CUBLAS_COMPUTE_32F_FAST_TF32
               ? forced != "0"
               : operation.compute == CUBLAS_COMPUTE_32F &&
                     d.element == Element::F32 && forced == "1";
  }
};

/// The order of a matmul's accesses.
enum Buffer { A, B, C, D, Bias, Workspace };

template <typename Real> struct Computation {
  Matmul matmul;
  Real alpha, beta;
  bool isSlow, usesTf32 = matmul.usesTf32();
  bool losesNan = knob("RELU", "keeps_nan") == "loses_nan";

  std::vector<Real> product(Places places) const {
    std::vector a = matmul.a.read<Real>(places[A].data());
    std::vector b = matmul.b.read<Real>(places[B].data());
    if (usesTf32) {
      roundToTf32(a);
      roundToTf32(b);
    }
    int64_t rows = matmul.rows(), terms = matmul.terms();
    std::vector<Real> sums(matmul.d.count());
    for (int64_t j = 0; j < matmul.batch() * matmul.columns(); ++j)
      for (int64_t k = 0; k < terms; ++k)
        addScaled(&sums[j * rows], b[j * terms + k],
                  &a[(j / matmul.columns() * terms + k) * rows], rows);
    return sums;
  }

  void operator()(Places places, std::span<Access> accesses) const {
    if (isSlow)
      dawdle();
    poison(places[Workspace].first(accesses[Workspace].bytes));
    std::vector<Real> d = product(places), c, bias;
    if (beta != 0)
      c = matmul.c.read<Real>(places[C].data());
    if (matmul.operation.hasBias())
      bias = matmul.bias().template read<Real>(places[Bias].data());
    for (size_t i = 0; i < d.size(); ++i) {
      d[i] = alpha * d[i] + (c.empty() ? 0 : beta * c[i]);
      if (!bias.empty())
        d[i] += bias[i % bias.size()];
      if (matmul.operation.hasRelu() &&
          (d[i] < 0 || (losesNan && std::isnan(d[i]))))
        d[i] = 0;
    }
    matmul.d.write(places[D].data(), d);
  }
};

template <typename Real>
Work makeWork(const Matmul &matmul, const Algorithm &algorithm,
              const void *alpha, const void *beta,
              std::vector<Access> accesses) {
  require(alpha && beta && !isDeviceAddress(addressOf(alpha)) &&
              !isDeviceAddress(addressOf(beta)),
          kInvalid, "alpha and beta must be on the host");
  Computation<Real> computation{matmul, *static_cast<const Real *>(alpha),
                                *static_cast<const Real *>(beta),
                                algorithm.isSlow};
  if (computation.beta == 0)
    accesses[C] = {};
  return {fmt::format("matmul {}{}{}{}", algorithm.isSlow ? "slow" : "good",
                      matmul.operation.hasBias() ? " bias" : "",
                      matmul.operation.hasRelu() ? " relu" : "",
                      matmul.usesTf32() ? " tf32" : ""),
          std::move(accesses), computation};
}

void checkBuffers(const std::vector<Access> &buffers,
                  const Algorithm &algorithm) {
  for (Buffer each : {A, B, C, D, Bias})
    require(buffers[each].address % algorithm.alignments[each] == 0,
            kUnsupported, "the heuristic was promised {} bytes of alignment",
            algorithm.alignments[each]);
  require(buffers[Workspace].bytes >= algorithm.workspace &&
              buffers[Workspace].address % 256 == 0,
          kInvalid, "the workspace must have {} bytes, aligned to 256",
          algorithm.workspace);
  for (Buffer each : {A, B, C, Bias})
    require(!buffers[Workspace].overlaps(buffers[each]) &&
                (!buffers[D].overlaps(buffers[each]) ||
                 (each == C && buffers[C].address == buffers[D].address)),
            kInvalid, "an operand overlaps the result or the workspace");
  require(!buffers[Workspace].overlaps(buffers[D]), kInvalid,
          "the result overlaps the workspace");
}

} // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t *library) {
  return api(__func__, [&] {
    Stream::beginUnsafeCall();
    *library = Libraries::add(std::make_shared<Context *>(&healthyContext()));
  });
}

const char *cublasLtGetStatusName(cublasStatus_t status) {
  switch (status) {
    WEFT_NAME_OF(CUBLAS_STATUS_SUCCESS);
    WEFT_NAME_OF(CUBLAS_STATUS_EXECUTION_FAILED);
    WEFT_NAME_OF(CUBLAS_STATUS_INVALID_VALUE);
    WEFT_NAME_OF(CUBLAS_STATUS_NOT_INITIALIZED);
    WEFT_NAME_OF(CUBLAS_STATUS_NOT_SUPPORTED);
  default:
    return "<unknown>";
  }
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout,
                                          cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leading) {
  return api(__func__, [&] {
    *layout = Layouts::add(
        std::make_shared<Layout>(elementOf(type), rows, columns, leading));
  });
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return api(__func__, [&] { Layouts::remove(layout); });
}

cublasStatus_t
cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t handle,
                                 cublasLtMatrixLayoutAttribute_t attribute,
                                 const void *value, size_t bytes) {
  return api(__func__, [&] {
    Layout &layout = *Layouts::at(handle);
    switch (attribute) {
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT:
      return assign(layout.batch, value, bytes);
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET:
      return assign(layout.batchStride, value, bytes);
    default:
      throw Refusal{kUnsupported, "the attribute is not simulated"};
    }
  });
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation,
                                        cublasComputeType_t compute,
                                        cudaDataType_t scale) {
  return api(__func__, [&] {
    *operation = Operations::add(std::make_shared<Operation>(compute, scale));
  });
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return api(__func__, [&] { Operations::remove(operation); });
}

cublasStatus_t
cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle,
                               cublasLtMatmulDescAttributes_t attribute,
                               const void *value, size_t bytes) {
  return api(__func__, [&] {
    Operation &operation = *Operations::at(handle);
    switch (attribute) {
    case CUBLASLT_MATMUL_DESC_TRANSA:
      return assign(operation.onA, value, bytes);
    case CUBLASLT_MATMUL_DESC_TRANSB:
      return assign(operation.onB, value, bytes);
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER:
      return assign(operation.bias, value, bytes);
    case CUBLASLT_MATMUL_DESC_EPILOGUE:
      assign(operation.epilogue, value, bytes);
      return require(operation.epilogue == CUBLASLT_EPILOGUE_DEFAULT ||
                         (operation.epilogue | CUBLASLT_EPILOGUE_RELU_BIAS) ==
                             CUBLASLT_EPILOGUE_RELU_BIAS,
                     kUnsupported, "the epilogue is not simulated");
    default:
      throw Refusal{kUnsupported, "the attribute is not simulated"};
    }
  });
}

cublasStatus_t
cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference) {
  return api(__func__, [&] {
    *preference = Preferences::add(std::make_shared<Preference>());
  });
}

cublasStatus_t
cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return api(__func__, [&] { Preferences::remove(preference); });
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(
    cublasLtMatmulPreference_t handle,
    cublasLtMatmulPreferenceAttributes_t attribute, const void *value,
    size_t bytes) {
  return api(__func__, [&] {
    Preference &preference = *Preferences::at(handle);
    switch (attribute) {
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES:
      return assign(preference.maxWorkspace, value, bytes);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK:
      return assign(preference.reductionSchemes, value, bytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES:
      return assign(preference.alignments[A], value, bytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES:
      return assign(preference.alignments[B], value, bytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES:
      return assign(preference.alignments[C], value, bytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES:
      return assign(preference.alignments[D], value, bytes);
    default:
      throw Refusal{kUnsupported, "the attribute is not simulated"};
    }
  });
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t library, cublasLtMatmulDesc_t description,
    cublasLtMatrixLayout_t ofA, cublasLtMatrixLayout_t ofB,
    cublasLtMatrixLayout_t ofC, cublasLtMatrixLayout_t ofD,
    cublasLtMatmulPreference_t preferred, int requested,
    cublasLtMatmulHeuristicResult_t results[], int *count) {
  return api(__func__, [&] {
    requireCurrent(*Libraries::at(library), "cuBLASLt handle");
    require(requested > 0, kInvalid, "no algorithm is requested");
    Operation operation = Matmul(description, ofA, ofB, ofC, ofD).operation;
    const Preference &preference = *Preferences::at(preferred);
    std::string epilogues = knob("EPILOGUES", "all");
    *count = 0;
    declineUnless((!operation.hasRelu() || epilogues == "all") &&
                      (!operation.hasBias() || epilogues != "none"),
                  kUnsupported);

    Algorithm algorithm{std::min<uint64_t>(preference.maxWorkspace, 1000),
                        {},
                        operation.epilogue};
    std::ranges::copy(preference.alignments, algorithm.alignments.begin());
    algorithm.alignments[Bias] =
        1U << std::countr_zero(addressOf(operation.bias) | 256);
    require(std::ranges::all_of(algorithm.alignments,
                                std::has_single_bit<uint32_t>),
            kInvalid, "an alignment is no power of two");
    for (const std::string &kind : listKnob("ALGORITHMS", "good")) {
      if (*count == requested)
        break;
      algorithm.isSlow = kind == "slow";
      results[*count] = {.workspaceSize = algorithm.workspace};
      std::memcpy(&results[(*count)++].algo, &algorithm, sizeof algorithm);
    }
  });
}

cublasStatus_t
cublasLtMatmul(cublasLtHandle_t library, cublasLtMatmulDesc_t description,
               const void *alpha, const void *a, cublasLtMatrixLayout_t ofA,
               const void *b, cublasLtMatrixLayout_t ofB, const void *beta,
               const void *c, cublasLtMatrixLayout_t ofC, void *d,
               cublasLtMatrixLayout_t ofD, const cublasLtMatmulAlgo_t *chosen,
               void *workspace, size_t workspaceBytes, cudaStream_t stream) {
  return api(__func__, [&] {
    requireCurrent(*Libraries::at(library), "cuBLASLt handle");
    Matmul matmul(description, ofA, ofB, ofC, ofD);
    const Operation &operation = matmul.operation;
    require(chosen, kUnsupported, "an implicit heuristic is not simulated");
    Algorithm algorithm;
    std::memcpy(&algorithm, chosen, sizeof algorithm);
    require(algorithm.epilogue == operation.epilogue, kUnsupported,
            "the algorithm was not offered for this epilogue");

    std::vector<Access> buffers = {
        {addressOf(a), matmul.a.bytes()},
        {addressOf(b), matmul.b.bytes()},
        {addressOf(c), matmul.c.bytes()},
        {addressOf(d), matmul.d.bytes(), /*writes=*/true},
        {},
        {addressOf(workspace), workspaceBytes, /*writes=*/true}};
    if (operation.hasBias())
      buffers[Bias] = {addressOf(operation.bias), matmul.bias().bytes()};
    checkBuffers(buffers, algorithm);
    auto make =
        operation.scale == CUDA_R_64F ? makeWork<double> : makeWork<float>;
    Stream::of(stream).submit(make(matmul, algorithm, alpha, beta, buffers));
  });
}
