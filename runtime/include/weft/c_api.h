// Weft's C API: load a model, run it, and step its training. docs/c-api.md has
// the options and the file formats.
//
// Errors.    A function that can fail returns a status, and never throws. If it
//            fails, it hands nothing over, and a step has changed nothing.
// Inputs.    Tensors are borrowed until the call returns, and are never
//            written. They must be dense, row-major, in the host's memory, and
//            aligned to the size of an element. Any other is refused.
// Results.   A DLManagedTensor belongs to the caller, who calls its `deleter`
//            once, on any thread. It may outlive its model.
// Threads.   They may share a model in all calls but `weft_free`. Runs overlap;
//            a step, a change of a variable and a save each have it alone.
#ifndef WEFT_C_API_H
#define WEFT_C_API_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(readability-identifier-naming, modernize-use-using): this is C.

/// Later versions may add values, all of them errors.
typedef int32_t weft_status;
enum weft_status_values {
  WEFT_OK = 0,
  /// A null pointer, or a type, shape, option or file that does not fit.
  WEFT_INVALID_ARGUMENT = 1,
  /// A value that the model refused, such as a label.
  WEFT_OUT_OF_RANGE = 2,
  /// A file, device, signature or variable that does not exist.
  WEFT_NOT_FOUND = 3,
  /// Valid input that this model, or this installation, cannot handle.
  WEFT_UNSUPPORTED = 4,
  /// A read or write that the system refused.
  WEFT_IO_ERROR = 5,
  /// Too little memory, or input past a stated limit.
  WEFT_RESOURCE_EXHAUSTED = 6,
  /// A bug in Weft.
  WEFT_INTERNAL_ERROR = 7,
  /// A server that cannot be reached.
  WEFT_UNAVAILABLE = 8,
  /// A token or certificate that is wrong or missing.
  WEFT_PERMISSION_DENIED = 9
};

/// Of the library: 1000000 * major + 1000 * minor + patch.
uint32_t weft_version(void);

/// The message of this thread's last failure, or "". Its next failure
/// overwrites the text.
const char *weft_last_error(void);

typedef struct weft_model weft_model;

/// Opens a compiled `.weft`, or with Weft's compiler installed, any other
/// model. A `.weft` is machine code: trust it as you would a shared library.
/// `options` is null, or a list of "name=value" that ends with a null.
weft_status weft_load(const char *path, const char *const *options,
                      weft_model **model);

/// Does nothing for a null.
void weft_free(weft_model *model);

/// A model's lists of ports.
typedef int32_t weft_list;
enum weft_list_values {
  /// What `weft_run` takes and gives. Empty for a compiled training step.
  WEFT_INPUTS = 0,
  WEFT_OUTPUTS = 1,
  /// What `weft_step` takes: the inputs, then the labels. Empty unless the
  /// model can be trained.
  WEFT_BATCH = 2,
  /// The weights, and any other state that can be read and set.
  WEFT_VARIABLES = 3
};

/// It belongs to its model, and never changes. Later versions may add fields at
/// the end.
typedef struct weft_port {
  const char *name;
  /// All zero if the file does not say.
  DLDataType dtype;
  /// -1 if the file does not say.
  int32_t ndim;
  /// A size is -1 if it may vary, as a batch's usually does.
  const int64_t *shape;
} weft_port;

weft_status weft_count_ports(const weft_model *model, weft_list list,
                             size_t *count);
weft_status weft_get_port(const weft_model *model, weft_list list, size_t index,
                          const weft_port **port);

/// Takes a tensor for each of WEFT_INPUTS, and gives one for each of
/// WEFT_OUTPUTS. If it fails, all `outputs` are null.
weft_status weft_run(weft_model *model, const DLTensor *inputs,
                     size_t input_count, DLManagedTensor **outputs,
                     size_t output_count);

/// Takes a tensor for each of WEFT_BATCH, and updates the weights once. `loss`
/// is null, or gets the batch's loss from before the update.
weft_status weft_step(weft_model *model, const DLTensor *batch, size_t count,
                      float *loss);

/// Gives a copy, or null if it fails.
weft_status weft_get_variable(weft_model *model, const char *name,
                              DLManagedTensor **value);
/// Copies from a tensor of the variable's own type and shape.
weft_status weft_set_variable(weft_model *model, const char *name,
                              const DLTensor *value);

/// Writes the model as it is now, in the format that the extension names. The
/// file appears whole or not at all.
weft_status weft_save(weft_model *model, const char *path);

// NOLINTEND(readability-identifier-naming, modernize-use-using)
#ifdef __cplusplus
}
#endif

#endif
