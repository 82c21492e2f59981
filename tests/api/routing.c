// Groups, gather and scatter, against plain loops on the host.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "harness.h"

// Tokens have kWidth features, and an expert turns those into as many others.
enum { kMostRows = 3400, kMostGroups = 1100, kWidth = 16, kUnwritten = -777 };

typedef struct {
  _Alignas(16) unsigned short x[kMostRows][kWidth], y[kMostRows][kWidth];
  unsigned short weights[kMostGroups][kWidth][kWidth];
  float rows[kMostRows][kWidth], gradients[kMostGroups][kWidth][kWidth];
  int32_t ends[kMostGroups], a_rows[kMostRows], d_rows[kMostRows];
} Memory;

static Memory host, found;
static Memory *device;
static int groups, rows;

static double small_integer(unsigned position) { return (int)(position * 2654435761U >> 29) - 4; }

// The groups' sizes repeat after `count`. Every row of A comes from another, and goes to a third.
static void route(const int *sizes, int count, int group_count, int spare_rows) {
  groups = group_count;
  rows = 0;
  for (int g = 0; g < groups; ++g)
    host.ends[g] = rows += sizes[g % count];
  rows += spare_rows;
  for (int i = 0; i < rows; ++i) {
    host.a_rows[i] = i * 7 % rows;
    host.d_rows[i] = rows - 1 - i;
  }
  for (unsigned i = 0; i < kMostRows * kWidth; ++i) {
    put(BF16, &host.x[i / kWidth][i % kWidth], small_integer(i));
    put(BF16, &host.y[i / kWidth][i % kWidth], small_integer(3 * i + 1));
    host.rows[i / kWidth][i % kWidth] = kUnwritten;
  }
  for (unsigned i = 0; i < kMostGroups * kWidth * kWidth; ++i) {
    put(BF16, &host.weights[i / kWidth / kWidth][i / kWidth % kWidth][i % kWidth],
        small_integer(5 * i));
    host.gradients[i / kWidth / kWidth][i / kWidth % kWidth][i % kWidth] = kUnwritten;
  }
  if (!device)
    EXPECT(cudaMalloc((void **)&device, sizeof host) == cudaSuccess);
}

static int first_of(int group) { return group > 0 ? host.ends[group - 1] : 0; }

static api_experts_args experts_arguments(void) {
  api_experts_args g = api_experts_init(rows, kWidth, kWidth);
  g.groups = groups;
  g.group_ends = device->ends;
  g.a = device->x;
  g.b = device->weights;
  g.d = device->rows;
  return g;
}

static api_routed_args routed_arguments(void) {
  api_routed_args g = api_routed_init(rows, kWidth, kWidth);
  g.groups = groups;
  g.group_ends = device->ends;
  g.a_rows = device->a_rows;
  g.d_rows = device->d_rows;
  g.a_row_count = g.d_row_count = rows;
  g.a = device->x;
  g.b = device->weights;
  g.d = device->rows;
  return g;
}

static api_gradient_args gradient_arguments(void) {
  api_gradient_args g = api_gradient_init(kWidth, kWidth, rows);
  g.groups = groups;
  g.group_ends = device->ends;
  g.a = device->x;
  g.b = device->y;
  g.d = device->gradients;
  return g;
}

static bool same(float x, double y) { return x == y || (isnan(x) && isnan(y)); }

static bool rows_are_right(bool indexed) {
  bool right = cudaMemcpy(&found, device, sizeof found, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int i = 0, group = 0; i < rows; ++i) {
    while (group < groups && i >= host.ends[group])
      ++group;
    for (int n = 0; n < kWidth; ++n) {
      double sum = group < groups ? 0 : kUnwritten;
      for (int k = 0; k < kWidth && group < groups; ++k)
        sum += get(BF16, &host.x[indexed ? host.a_rows[i] : i][k]) *
               get(BF16, &host.weights[group][n][k]);
      right &= same(found.rows[indexed ? host.d_rows[i] : i][n], sum);
    }
  }
  return right;
}

static bool gradients_are_right(void) {
  bool right = cudaMemcpy(&found, device, sizeof found, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int group = 0; group < groups; ++group)
    for (int e = 0; e < kWidth * kWidth; ++e) {
      double sum = 0;
      for (int i = first_of(group); i < host.ends[group]; ++i)
        sum += get(BF16, &host.x[i][e / kWidth]) * get(BF16, &host.y[i][e % kWidth]);
      right &= same(found.gradients[group][e / kWidth][e % kWidth], sum);
    }
  return right;
}

static bool upload(void) {
  return cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice) == cudaSuccess;
}

static void expect_every_kernel_right(void) {
  const api_experts_args experts = experts_arguments();
  const api_routed_args routed = routed_arguments();
  const api_gradient_args gradient = gradient_arguments();
  int count = 0;
  for (const api_kernel *kernel = api_kernels(&count); count-- > 0; ++kernel) {
    bool right = true;
    if (strcmp(kernel->operation, "experts") == 0)
      right =
          upload() && api_experts_with(kernel, &experts, NULL) == API_OK && rows_are_right(false);
    else if (strcmp(kernel->operation, "routed") == 0)
      right = upload() && api_routed_with(kernel, &routed, NULL) == API_OK && rows_are_right(true);
    else if (strcmp(kernel->operation, "gradient") == 0)
      right =
          upload() && api_gradient_with(kernel, &gradient, NULL) == API_OK && gradients_are_right();
    if (!EXPECT(right))
      printf("with %s, and %d groups in %d rows\n", kernel->name, groups, rows);
  }
}

static void empty_groups_work_anywhere(void) {
  route((const int[]){162, 0, 2577, 446, 0, 83}, 6, 6, /*spare_rows=*/5);
  expect_every_kernel_right();
  route((const int[]){0}, 1, 40, /*spare_rows=*/9);
  expect_every_kernel_right();
}

static void a_neighbours_nan_reaches_no_result(void) {
  route((const int[]){121, 128, 135}, 3, 8, /*spare_rows=*/0);
  for (int group = 1; group < groups; group += 2) {
    memset(host.weights[group], 0xFF, sizeof host.weights[group]);
    const size_t bytes = (size_t)(host.ends[group] - first_of(group)) * sizeof *host.x;
    memset(host.x[first_of(group)], 0xFF, bytes);
    memset(host.y[first_of(group)], 0xFF, bytes);
  }
  expect_every_kernel_right();
}

static void there_can_be_over_a_thousand_groups(void) {
  enum { kPeriod = 23 };
  route((const int[kPeriod]){1, 0, 3}, kPeriod, kMostGroups, /*spare_rows=*/0);
  const api_routed_args routed = routed_arguments();
  const api_gradient_args gradient = gradient_arguments();
  EXPECT(upload() && api_routed(&routed, NULL) == API_OK && rows_are_right(true));
  EXPECT(api_gradient(&gradient, NULL) == API_OK && gradients_are_right());
}

#define EXPECT_REFUSED(change, status, named)                                                      \
  do {                                                                                             \
    api_routed_args g = routed_arguments();                                                        \
    (change);                                                                                      \
    EXPECT(api_routed(&g, NULL) == (status));                                                      \
    EXPECT(strncmp(api_strerror(status), named, strlen(named)) == 0);                              \
  } while (0)

static void bad_routing_is_named(void) {
  route((const int[]){3}, 1, 4, /*spare_rows=*/0);
  const api_routed_args unset = api_routed_init(1, 1, 1);
  EXPECT_REFUSED(g.groups = unset.groups, API_ERROR_ROUTING_GROUPS, "groups ");
  EXPECT_REFUSED(g.a_row_count = unset.a_row_count, API_ERROR_ROUTING_A_ROW_COUNT, "a_row_count ");
  EXPECT_REFUSED(g.d_row_count = unset.d_row_count, API_ERROR_ROUTING_D_ROW_COUNT, "d_row_count ");
  EXPECT_REFUSED(g.group_ends = NULL, API_ERROR_ROUTING_GROUP_ENDS, "group_ends ");
  EXPECT_REFUSED(g.a_rows = (const char *)g.a_rows + 2, API_ERROR_ROUTING_A_ROWS, "a_rows ");
  EXPECT_REFUSED(g.d_rows = NULL, API_ERROR_ROUTING_D_ROWS, "d_rows ");
  EXPECT_REFUSED(g.group_ends = g.d, API_ERROR_OVERLAP, "an output overlaps ");
  EXPECT_REFUSED((g.c = g.d, g.beta = 1), API_ERROR_OVERLAP, "an output overlaps ");
  EXPECT_REFUSED((g.d_row_count = 1LL << 31, g.d = device + 1), API_ERROR_TOO_LARGE, "a size ");
}

static void the_strides_of_grouped_rows_are_not_read(void) {
  route((const int[]){3, 20}, 2, 4, /*spare_rows=*/0);
  api_experts_args g = experts_arguments();
  g.stride_a = -1;
  g.stride_d = 1;
  EXPECT(upload() && api_experts(&g, NULL) == API_OK && rows_are_right(false));
  g.groups = 0;
  g.group_ends = NULL;
  EXPECT(api_experts(&g, NULL) == API_OK);
}

#ifdef ON_CPU_MODEL
static void needs_a_gpu(void) { skip("it needs a GPU"); }
#define ON_GPU(test) needs_a_gpu
#else
#define ON_GPU(test) test

static void one_graph_serves_every_routing(void) {
  enum { kGroups = 40, kRows = 900, kRoutings = 100 };
  route((const int[]){0}, 1, kGroups, kRows);
  const api_routed_args routed = routed_arguments();
  const api_gradient_args gradient = gradient_arguments();
  cudaStream_t stream = NULL;
  cudaGraph_t graph = NULL;
  cudaGraphExec_t executable = NULL;
  EXPECT(api_prepare() == API_OK && cudaStreamCreate(&stream) == cudaSuccess);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  EXPECT(api_routed(&routed, stream) == API_OK && api_gradient(&gradient, stream) == API_OK);
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaSuccess &&
         cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess);
  unsigned state = 1;
  for (int routing = 0; routing < kRoutings; ++routing) {
    int sizes[kGroups] = {0};
    const unsigned filled = 1 + (unsigned)routing % kGroups; // the other groups stay empty
    for (int i = 0; i < kRows; ++i) {
      state = state * 1664525 + 1013904223;
      ++sizes[((state >> 16) % filled * 7 + (unsigned)routing) % kGroups];
    }
    route(sizes, kGroups, kGroups, /*spare_rows=*/0);
    EXPECT(upload() && cudaGraphLaunch(executable, stream) == cudaSuccess);
    EXPECT(rows_are_right(true) && gradients_are_right());
  }
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

// The last group's B starts beyond 2^32 elements.
static void offsets_across_groups_have_64_bits(void) {
  enum { kGroups = 64, kStride = 14336 * 5120 };
  route((const int[]){2}, 1, kGroups, /*spare_rows=*/0);
  unsigned short *far = NULL;
  if (cudaMalloc((void **)&far, (size_t)kGroups * kStride * sizeof *far) != cudaSuccess) {
    cudaGetLastError();
    skip("it needs 10 GB of device memory");
    return;
  }
  for (int group = 0; group < kGroups; ++group)
    cudaMemcpy(far + (size_t)group * kStride, host.weights[group], sizeof *host.weights,
               cudaMemcpyHostToDevice);
  api_experts_args g = experts_arguments();
  g.b = far;
  g.stride_b = kStride;
  int count = 0;
  for (const api_kernel *kernel = api_kernels(&count); count-- > 0; ++kernel)
    if (strcmp(kernel->operation, "experts") == 0)
      EXPECT(upload() && api_experts_with(kernel, &g, NULL) == API_OK && rows_are_right(false));
  cudaFree(far);
}
#endif

const Test kRoutingTests[] = {
    {"empty groups work anywhere", NULL, empty_groups_work_anywhere},
    {"a neighbouring group's NaN reaches no result", NULL, a_neighbours_nan_reaches_no_result},
    {"there can be over a thousand groups", NULL, there_can_be_over_a_thousand_groups},
    {"bad routing is named", NULL, bad_routing_is_named},
    {"the strides of grouped rows are not read", NULL, the_strides_of_grouped_rows_are_not_read},
    {"one graph serves every routing", NULL, ON_GPU(one_graph_serves_every_routing)},
    {"offsets across groups have 64 bits", NULL, ON_GPU(offsets_across_groups_have_64_bits)},
    {0}};
