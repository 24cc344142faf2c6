// usage: c_api
//
// It takes no arguments, and writes c_api.json, .npz and .weftmodel to the
// current folder. It links only weft_runtime, but Weft's compiler must be
// installed. It calls every function of version 0.1's C API, and exits with 0
// if all is as that version promised, or else names the check that failed.

#include <weft/c_api.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == WEFT_OK)

static void check(int holds, const char *text, int line) {
  if (!holds) {
    fprintf(stderr, "c_api.c:%d: %s is false; the last error: %s\n", line, text,
            weft_last_error());
    exit(EXIT_FAILURE);
  }
}

// Programs that were built before have these compiled in.
static void checkConstants(void) {
  const int32_t statuses[] = {WEFT_OK,
                              WEFT_INVALID_ARGUMENT,
                              WEFT_OUT_OF_RANGE,
                              WEFT_NOT_FOUND,
                              WEFT_UNSUPPORTED,
                              WEFT_IO_ERROR,
                              WEFT_RESOURCE_EXHAUSTED,
                              WEFT_INTERNAL_ERROR,
                              WEFT_UNAVAILABLE,
                              WEFT_PERMISSION_DENIED};
  const int32_t lists[] = {WEFT_INPUTS, WEFT_OUTPUTS, WEFT_BATCH,
                           WEFT_VARIABLES};
  for (int32_t i = 0; i < 10; ++i)
    CHECK(statuses[i] == i);
  for (int32_t i = 0; i < 4; ++i)
    CHECK(lists[i] == i);
  CHECK(sizeof(weft_status) == 4 && sizeof(weft_list) == 4);
  CHECK(offsetof(weft_port, name) == 0 && offsetof(weft_port, dtype) == 8 &&
        offsetof(weft_port, ndim) == 12 && offsetof(weft_port, shape) == 16);
}

static void writeModel(const char *path) {
  FILE *file = fopen(path, "w");
  CHECK(file != NULL);
  fputs("{\"class_name\": \"Sequential\", \"config\": {\"layers\": ["
        "{\"class_name\": \"InputLayer\", \"config\": "
        "{\"name\": \"x\", \"batch_shape\": [null, 2]}},"
        "{\"class_name\": \"Dense\", \"config\": "
        "{\"name\": \"line\", \"units\": 1, \"use_bias\": false}}]}}",
        file);
  CHECK(fclose(file) == 0);
}

static DLTensor matrix(float *data, int64_t *shape) {
  DLTensor tensor = {.data = data,
                     .device = {kDLCPU, 0},
                     .ndim = 2,
                     .dtype = {kDLFloat, 32, 1},
                     .shape = shape};
  return tensor;
}

static void checkPort(const weft_model *model, weft_list list, size_t index,
                      const char *name, int64_t rows, int64_t columns) {
  const weft_port *port;
  OK(weft_get_port(model, list, index, &port));
  CHECK(strcmp(port->name, name) == 0);
  CHECK(port->dtype.code == kDLFloat && port->dtype.bits == 32);
  CHECK(port->ndim == 2 && port->shape[0] == rows && port->shape[1] == columns);
}

static void checkColumn(DLManagedTensor *result, float first, float second) {
  const DLTensor *tensor = &result->dl_tensor;
  const float *data = tensor->data;
  CHECK(tensor->ndim == 2 && tensor->shape[0] == 2 && tensor->shape[1] == 1);
  CHECK(tensor->byte_offset == 0 && data[0] == first && data[1] == second);
  result->deleter(result);
}

int main(void) {
  checkConstants();
  CHECK(weft_version() >= 1000);
  CHECK(strcmp(weft_last_error(), "") == 0);

  weft_model *model;
  CHECK(weft_load("absent.weft", NULL, &model) == WEFT_NOT_FOUND && !model);
  CHECK(strstr(weft_last_error(), "absent.weft") != NULL);

  writeModel("c_api.json");
  const char *training[] = {"device=cpu", "threads=1",
                            "train=true", "seed=7",
                            "loss=mse",   "optimizer=sgd(learning_rate=0.5)",
                            NULL};
  OK(weft_load("c_api.json", training, &model));
  size_t count;
  OK(weft_count_ports(model, WEFT_BATCH, &count));
  CHECK(count == 2);
  checkPort(model, WEFT_INPUTS, 0, "x", -1, 2);
  checkPort(model, WEFT_OUTPUTS, 0, "line", -1, 1);
  checkPort(model, WEFT_BATCH, 1, "y", -1, 1);
  checkPort(model, WEFT_VARIABLES, 0, "line/kernel", 2, 1);

  // Every number here is exact in binary. The errors are 2 and -4, and so are
  // the gradients.
  int64_t square[] = {2, 2}, column[] = {2, 1};
  float x[] = {1, 0, 0, 1}, y[] = {1, 9}, kernel[] = {3, 5}, loss;
  DLTensor batch[2], weights = matrix(kernel, column);
  batch[0] = matrix(x, square);
  batch[1] = matrix(y, column);
  DLManagedTensor *result;
  OK(weft_set_variable(model, "line/kernel", &weights));
  OK(weft_run(model, batch, 1, &result, 1));
  checkColumn(result, 3, 5);
  OK(weft_step(model, batch, 2, &loss));
  CHECK(loss == 10);
  OK(weft_get_variable(model, "line/kernel", &result));
  checkColumn(result, 2, 7);
  CHECK(weft_run(model, &batch[1], 1, &result, 1) == WEFT_INVALID_ARGUMENT);
  CHECK(result == NULL);
  OK(weft_save(model, "c_api.weftmodel"));
  OK(weft_save(model, "c_api.npz"));
  weft_free(model);

  const char *serving[] = {"signature=predict", NULL};
  OK(weft_load("c_api.weftmodel", serving, &model));
  CHECK(weft_step(model, batch, 2, NULL) == WEFT_UNSUPPORTED);
  OK(weft_run(model, batch, 1, &result, 1));
  weft_free(model);
  checkColumn(result, 2, 7);

  const char *trained[] = {"weights=c_api.npz", NULL};
  OK(weft_load("c_api.json", trained, &model));
  OK(weft_get_variable(model, "line/kernel", &result));
  checkColumn(result, 2, 7);
  weft_free(model);
  weft_free(NULL);
  return 0;
}
