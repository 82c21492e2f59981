// The kernel of every PyTorch operator that tilegen registers. It uses PyTorch's stable C
// interface, whose functions _native.py hands over, so it is built without PyTorch.
//
// Python checks a call's shapes and strides, and lays out its arguments. That takes longer than a
// small product does, and programs repeat their shapes, so this remembers each layout. _native.py
// declares the structures again.
#ifndef TORCH_OPERATOR_H
#define TORCH_OPERATOR_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
  TORCH_MAX_PARAMETERS = 32,
  TORCH_MAX_BUFFERS = 24,
  TORCH_MAX_RANK = 3,
  TORCH_ARGUMENTS_BYTES = 1024,
  TORCH_MESSAGE_BYTES = 2048,
  TORCH_BUCKETS = 1024,
  TORCH_MOST_LAYOUTS = 4096,
  TORCH_NO_SOURCE = -1,
};

typedef struct TorchTensor TorchTensor;

// An entry of an operator's stack, which owns what it points to.
typedef union TorchValue {
  TorchTensor *tensor;
  union TorchValue *optional; // null for None
  int64_t integer;
  double real;
} TorchValue;

// Each has the prefix aoti_torch_ in PyTorch, but for the last. Those with a result return 0.
typedef struct {
  int32_t (*is_defined)(TorchTensor *, bool *);
  int32_t (*get_data_ptr)(TorchTensor *, void **);
  int32_t (*get_dim)(TorchTensor *, int64_t *);
  int32_t (*get_sizes)(TorchTensor *, int64_t **);
  int32_t (*get_strides)(TorchTensor *, int64_t **);
  int32_t (*get_dtype)(TorchTensor *, int32_t *);
  int32_t (*get_device_type)(TorchTensor *, int32_t *);
  int32_t (*get_device_index)(TorchTensor *, int32_t *);
  int32_t (*empty_strided)(int64_t rank, const int64_t *sizes, const int64_t *strides,
                           int32_t dtype, int32_t device_type, int32_t device_index,
                           TorchTensor **);
  int32_t (*copy_)(TorchTensor *to, TorchTensor *from, int32_t non_blocking);
  int32_t (*delete_tensor_object)(TorchTensor *);
  int32_t (*create_cuda_guard)(int32_t device_index, void **guard);
  int32_t (*delete_cuda_guard)(void *guard);
  int32_t (*get_current_cuda_stream)(int32_t device_index, void **stream);
  void (*check)(bool, const char *function, const char *file, uint32_t line, const char *message);
  void (*delete_optional)(TorchValue *);
} TorchInterface;

// What a parameter is on the stack, and what it becomes in the operation's arguments.
typedef enum {
  TORCH_TENSOR,
  TORCH_SIZE, // an integer that the layout depends on
  TORCH_REAL_AS_FLOAT,
  TORCH_REAL_AS_DOUBLE,
  TORCH_INTEGER_AS_INT32,
  TORCH_INTEGER_AS_DOUBLE,
} TorchKind;

typedef struct {
  int64_t kind, is_optional, offset_bytes;
} TorchParameter;

// All that a layout knows about one argument. A TORCH_SIZE is in `sizes`.
typedef struct {
  int32_t is_given, dtype, device_type, device_index;
  int64_t rank, sizes[TORCH_MAX_RANK], strides[TORCH_MAX_RANK];
} TorchForm;

// A tensor that the call allocates: a result, or the copy of an argument that no kernel can read.
typedef struct {
  TorchForm form;
  int64_t source; // the argument's position, or TORCH_NO_SOURCE for a result
  int64_t offset_bytes;
} TorchBuffer;

typedef struct {
  unsigned char arguments[TORCH_ARGUMENTS_BYTES]; // without pointers, and with default scalars
  int64_t buffer_count;
  TorchBuffer buffers[TORCH_MAX_BUFFERS];
} TorchLayout;

typedef struct TorchOperator {
  int64_t id; // a kernel gets no closure, so the operator's last argument is this
  struct TorchOperator *next;
  const TorchInterface *torch;
  int (*call)(const void *arguments, void *stream);
  size_t (*workspace)(const void *arguments);
  // These two are Python's. The first writes a message unless it returns 1.
  int (*lay_out)(const TorchForm *forms, TorchLayout *layout, char *message);
  void (*describe_status)(int status, char *message);
  int64_t workspace_offset_bytes; // of its pointer, which its size follows
  int64_t byte_dtype;
  int64_t parameter_count;
  TorchParameter parameters[TORCH_MAX_PARAMETERS];
} TorchOperator;

typedef struct TorchKnownLayout {
  struct TorchKnownLayout *next;
  const TorchOperator *owner;
  TorchLayout layout;
  TorchForm forms[];
} TorchKnownLayout;

static struct {
  pthread_mutex_t lock; // never held while Python runs, which waits for a lock of its own
  _Atomic(TorchOperator *) operators[TORCH_BUCKETS];
  TorchKnownLayout *layouts[TORCH_BUCKETS];
  int layout_count;
} torch_registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

typedef struct {
  const TorchOperator *op;
  TorchValue values[TORCH_MAX_PARAMETERS];
  TorchForm forms[TORCH_MAX_PARAMETERS]; // the first is A's
  TorchLayout layout;
  TorchTensor *buffers[TORCH_MAX_BUFFERS], *workspace;
  char message[TORCH_MESSAGE_BYTES];
} TorchCall;

static inline bool torch_fail(TorchCall *call, const char *message) {
  memcpy(call->message, message, strlen(message) + 1);
  return false;
}

static inline void torch_read_form(const TorchInterface *torch, TorchTensor *tensor,
                                   TorchForm *form) {
  int64_t *sizes = NULL, *strides = NULL;
  bool is_defined = false; // None becomes such a tensor where the parameter is not optional
  torch->is_defined(tensor, &is_defined);
  form->rank = TORCH_MAX_RANK + 1;
  if (!is_defined)
    return;
  torch->get_dtype(tensor, &form->dtype);
  torch->get_device_type(tensor, &form->device_type);
  torch->get_device_index(tensor, &form->device_index);
  torch->get_dim(tensor, &form->rank);
  torch->get_sizes(tensor, &sizes);
  torch->get_strides(tensor, &strides);
  for (int i = 0; i < form->rank && i < TORCH_MAX_RANK; ++i) {
    form->sizes[i] = sizes[i];
    form->strides[i] = strides[i];
  }
}

static inline void torch_take_arguments(TorchCall *call, const TorchValue *stack) {
  const TorchOperator *op = call->op;
  for (int i = 0; i < op->parameter_count; ++i) {
    const TorchParameter *parameter = &op->parameters[i];
    TorchForm *form = &call->forms[i];
    *form = (TorchForm){.is_given = !parameter->is_optional || stack[i].optional != NULL};
    call->values[i] = stack[i];
    if (!form->is_given)
      continue;
    if (parameter->is_optional) {
      call->values[i] = *stack[i].optional;
      op->torch->delete_optional(stack[i].optional);
    }
    if (parameter->kind == TORCH_TENSOR)
      torch_read_form(op->torch, call->values[i].tensor, form);
    else if (parameter->kind == TORCH_SIZE)
      form->sizes[0] = call->values[i].integer;
  }
}

static inline TorchKnownLayout **torch_bucket_of(const TorchCall *call) {
  const uint64_t golden_ratio = 0x9E3779B97F4A7C15ULL; // its fraction, times 2^64
  const int half_word_bits = 32;
  uint64_t hash = (uint64_t)call->op->id;
  for (int i = 0; i < call->op->parameter_count; ++i)
    for (int j = 0; j < TORCH_MAX_RANK; ++j)
      hash =
          (hash + (uint64_t)(call->forms[i].sizes[j] + call->forms[i].strides[j])) * golden_ratio;
  return &torch_registry.layouts[(hash >> half_word_bits) % TORCH_BUCKETS];
}

static inline void torch_forget_layouts(void) {
  for (int i = 0; i < TORCH_BUCKETS; ++i) {
    while (torch_registry.layouts[i]) {
      TorchKnownLayout *known = torch_registry.layouts[i];
      torch_registry.layouts[i] = known->next;
      free(known);
    }
  }
  torch_registry.layout_count = 0;
}

static inline bool torch_find_layout(TorchCall *call) {
  const size_t forms_bytes = sizeof(TorchForm) * (size_t)call->op->parameter_count;
  TorchKnownLayout **bucket = torch_bucket_of(call);
  pthread_mutex_lock(&torch_registry.lock);
  TorchKnownLayout *known = *bucket;
  while (known && (known->owner != call->op || memcmp(known->forms, call->forms, forms_bytes) != 0))
    known = known->next;
  if (known)
    call->layout = known->layout;
  pthread_mutex_unlock(&torch_registry.lock);
  if (known)
    return true;

  call->layout.buffer_count = -1; // which stays if Python is interrupted
  torch_fail(call, "tilegen: the call was interrupted");
  if (call->op->lay_out(call->forms, &call->layout, call->message) != 1 ||
      call->layout.buffer_count < 0)
    return false;
  known = malloc(sizeof *known + forms_bytes);
  if (!known)
    return true;
  known->owner = call->op;
  known->layout = call->layout;
  memcpy(known->forms, call->forms, forms_bytes);
  pthread_mutex_lock(&torch_registry.lock);
  if (torch_registry.layout_count == TORCH_MOST_LAYOUTS)
    torch_forget_layouts();
  known->next = *bucket;
  *bucket = known;
  ++torch_registry.layout_count;
  pthread_mutex_unlock(&torch_registry.lock);
  return true;
}

static inline void torch_write_pointer(TorchCall *call, int64_t offset_bytes, TorchTensor *tensor) {
  void *data = NULL;
  call->op->torch->get_data_ptr(tensor, &data);
  memcpy(call->layout.arguments + offset_bytes, &data, sizeof data);
}

static inline bool torch_write_argument(TorchCall *call, const TorchParameter *parameter,
                                        TorchValue value) {
  unsigned char *field = call->layout.arguments + parameter->offset_bytes;
  switch (parameter->kind) {
  case TORCH_TENSOR:
    torch_write_pointer(call, parameter->offset_bytes, value.tensor);
    return true;
  case TORCH_REAL_AS_FLOAT:
    memcpy(field, &(float){(float)value.real}, sizeof(float));
    return true;
  case TORCH_REAL_AS_DOUBLE:
    memcpy(field, &value.real, sizeof(double));
    return true;
  case TORCH_INTEGER_AS_INT32:
    memcpy(field, &(int32_t){(int32_t)value.integer}, sizeof(int32_t));
    return value.integer == (int32_t)value.integer ||
           torch_fail(call, "tilegen: an integer scalar is no int32");
  case TORCH_INTEGER_AS_DOUBLE:
    memcpy(field, &(double){(double)value.integer}, sizeof(double));
    return true;
  default:
    return true;
  }
}

// Programs that shrink their batch on failure look for the message's first words.
static inline bool torch_allocate(TorchCall *call, const TorchForm *form, int64_t offset_bytes,
                                  TorchTensor **tensor) {
  const TorchForm *a = &call->forms[0];
  if (call->op->torch->empty_strided(form->rank, form->sizes, form->strides, form->dtype,
                                     a->device_type, a->device_index, tensor) != 0)
    return torch_fail(call, "CUDA out of memory. tilegen cannot allocate a result or a workspace");
  torch_write_pointer(call, offset_bytes, *tensor);
  return true;
}

static inline bool torch_fill_arguments(TorchCall *call) {
  const TorchOperator *op = call->op;
  for (int i = 0; i < op->parameter_count; ++i)
    if (call->forms[i].is_given && !torch_write_argument(call, &op->parameters[i], call->values[i]))
      return false;
  for (int i = 0; i < call->layout.buffer_count; ++i) {
    const TorchBuffer *buffer = &call->layout.buffers[i];
    if (!torch_allocate(call, &buffer->form, buffer->offset_bytes, &call->buffers[i]))
      return false;
    if (buffer->source != TORCH_NO_SOURCE &&
        op->torch->copy_(call->buffers[i], call->values[buffer->source].tensor, false) != 0)
      return torch_fail(call, "tilegen cannot copy an argument");
  }
  // PyTorch reuses the workspace only on this stream, so it may be freed once the call is enqueued.
  const size_t bytes = op->workspace(call->layout.arguments);
  const TorchForm form = {
      .dtype = (int32_t)op->byte_dtype, .rank = 1, .sizes = {(int64_t)bytes}, .strides = {1}};
  memcpy(call->layout.arguments + op->workspace_offset_bytes + sizeof(void *), &bytes,
         sizeof bytes);
  return bytes == 0 || torch_allocate(call, &form, op->workspace_offset_bytes, &call->workspace);
}

static inline bool torch_enqueue(TorchCall *call) {
  const TorchOperator *op = call->op;
  const int32_t device_index = call->forms[0].device_index;
  void *guard = NULL, *stream = NULL;
  if (op->torch->create_cuda_guard(device_index, &guard) != 0)
    return torch_fail(call, "tilegen cannot use the tensors' device");
  bool ok = (op->torch->get_current_cuda_stream(device_index, &stream) == 0 ||
             torch_fail(call, "tilegen cannot get the current stream")) &&
            torch_fill_arguments(call);
  const int status = ok ? op->call(call->layout.arguments, stream) : 0;
  if (status != 0) {
    ok = torch_fail(call, "tilegen: the call failed");
    op->describe_status(status, call->message);
  }
  op->torch->delete_cuda_guard(guard);
  return ok;
}

static inline void torch_run(TorchValue *stack, uint64_t argument_count, uint64_t result_count) {
  (void)result_count;
  const int64_t id = stack[argument_count - 1].integer;
  const TorchOperator *op = atomic_load(&torch_registry.operators[(uint64_t)id % TORCH_BUCKETS]);
  while (op->id != id)
    op = op->next;
  TorchCall call;
  call.op = op;
  call.workspace = NULL;
  memset(call.buffers, 0, sizeof call.buffers);
  torch_take_arguments(&call, stack);
  const bool ok = torch_find_layout(&call) && torch_enqueue(&call);

  for (int i = 0; i < op->parameter_count; ++i)
    if (op->parameters[i].kind == TORCH_TENSOR && call.forms[i].is_given)
      op->torch->delete_tensor_object(call.values[i].tensor);
  for (int i = 0; i < TORCH_MAX_BUFFERS && call.buffers[i]; ++i) {
    if (ok && call.layout.buffers[i].source == TORCH_NO_SOURCE)
      (stack++)->tensor = call.buffers[i];
    else
      op->torch->delete_tensor_object(call.buffers[i]);
  }
  if (call.workspace)
    op->torch->delete_tensor_object(call.workspace);
  if (!ok) // this throws, through PyTorch's own frames
    op->torch->check(false, __func__, __FILE__, __LINE__, call.message);
}

typedef void (*TorchKernel)(TorchValue *stack, uint64_t argument_count, uint64_t result_count);

// Returns the kernel to register for the operator, which must stay where it is.
static inline TorchKernel torch_add_operator(TorchOperator *op) {
  _Atomic(TorchOperator *) *bucket = &torch_registry.operators[(uint64_t)op->id % TORCH_BUCKETS];
  pthread_mutex_lock(&torch_registry.lock);
  op->next = atomic_load(bucket);
  atomic_store(bucket, op);
  pthread_mutex_unlock(&torch_registry.lock);
  return torch_run;
}

#endif
