// Evaluates an epilogue for the reference: in f64, with a bound on how far a kernel's rounded
// arithmetic may stray. It compiles both as C and as CUDA, and shares no code with the kernels.
#ifndef REFERENCE_EXPRESSION_H
#define REFERENCE_EXPRESSION_H

#ifdef __CUDACC__
#define CHECK_FUNCTION static __device__ __forceinline__
#define CHECK_LARGE_FUNCTION static __device__ __noinline__
#else
#include <math.h>
#define CHECK_FUNCTION static inline
#define CHECK_LARGE_FUNCTION static inline
#endif

typedef enum CheckCode {
  CHECK_NUMBER,
  CHECK_NEGATE,
  CHECK_RELU,
  CHECK_ABS,
  CHECK_EXP,
  CHECK_SIGMOID,
  CHECK_TANH,
  CHECK_SILU,
  CHECK_GELU,
  CHECK_GELU_TANH,
  CHECK_SILU_GRAD,
  CHECK_GELU_GRAD,
  CHECK_GELU_TANH_GRAD,
  CHECK_SQRT,
  CHECK_RSQRT,
  CHECK_LOG,
  CHECK_ERF,
  CHECK_ADD, // this and the following take two operands
  CHECK_SUBTRACT,
  CHECK_MULTIPLY,
  CHECK_DIVIDE,
  CHECK_MIN,
  CHECK_MAX,
  CHECK_LEAKY_RELU,
  CHECK_LESS, // the comparisons
  CHECK_LESS_EQUAL,
  CHECK_GREATER,
  CHECK_GREATER_EQUAL,
  CHECK_EQUAL,
  CHECK_NOT_EQUAL,
  CHECK_WHERE, // takes three
  CHECK_LEAF,  // CHECK_LEAF + i reads the caller's value number i
  // Added to each code of a comparison of integers, which is exact in any expression.
  CHECK_IN_INTEGERS = 128,
} CheckCode;

// Each level of nesting leaves at most five values on the stack. The sizes keep a job within the 4
// KB that any kernel's arguments may have.
enum { kCheckMaxCodes = 384, kCheckMaxNumbers = 176, kCheckMaxStack = 170 };

// In postfix order. Each CHECK_NUMBER takes the next of `numbers`.
typedef struct CheckExpression {
  int count;
  int integer, single; // its arithmetic is on 64-bit integers, or in f32, or else in f64
  // For a baseline that rounds intermediate results: a further relative error, allowed in each
  // term.
  double slack;
  unsigned char codes[kCheckMaxCodes];
  double numbers[kCheckMaxNumbers];
} CheckExpression;

// An interval, as in ball arithmetic: the kernel's value lies within `error` of `value`. With an
// infinite error, it may be anything.
typedef struct CheckBall {
  double value, error;
  long long whole; // the value, in an integer expression
} CheckBall;

CHECK_FUNCTION CheckBall check_ball(double value, double error) {
  const CheckBall ball = {value, error, 0};
  return ball;
}
CHECK_FUNCTION double check_infinity(void) { return 1e300 * 1e300; }
CHECK_FUNCTION int check_is_finite(double x) { return fabs(x) < check_infinity(); }
CHECK_FUNCTION int check_is_f32(CheckBall x) {
  return x.error == 0 && (double)(float)x.value == x.value;
}
CHECK_FUNCTION double check_epsilon(const CheckExpression *e) {
  return e->single ? 0x1p-23 : 0x1p-52;
}

// Widens a ball by `ulps` units in the last place, and by what underflow and overflow may do.
CHECK_FUNCTION CheckBall check_rounded(const CheckExpression *e, CheckBall x, double ulps) {
  const double least = e->single ? 0x1p-125 : 0x1p-1021,
               largest = e->single ? 0x1.fffffep127 : 0x1.fp1023;
  if (!check_is_finite(x.value))
    return x;
  x.error += ulps * check_epsilon(e) * (fabs(x.value) + x.error) + least;
  if (fabs(x.value) - x.error > 2 * largest)
    return check_ball(x.value * check_infinity(), 0);
  return fabs(x.value) + x.error > largest ? check_ball(x.value, check_infinity()) : x;
}

// Allows for the rounding of one operation. If its operands are exact and they and the result all
// fit an f32, nothing rounds, whether or not the compiler fuses it with the next.
CHECK_FUNCTION CheckBall check_arithmetic(const CheckExpression *e, CheckBall result, CheckBall x,
                                          CheckBall y) {
  return check_is_f32(result) && check_is_f32(x) && check_is_f32(y) ? result
                                                                    : check_rounded(e, result, 1);
}

CHECK_FUNCTION CheckBall check_product(const CheckExpression *e, CheckBall x, CheckBall y) {
  const double error =
      x.error + y.error == 0 ? 0 : (fabs(x.value) + x.error) * y.error + fabs(y.value) * x.error;
  return check_arithmetic(e, check_ball(x.value * y.value, error), x, y);
}

// The increasing functions that the activations are made of: exp, tanh, the sigmoid and, for GELU,
// the normal distribution function.
CHECK_FUNCTION double check_curve(int code, double x) {
  return code == CHECK_EXP    ? exp(x)
         : code == CHECK_TANH ? tanh(x)
         : code == CHECK_GELU ? erfc(-x / sqrt(2.0)) / 2
                              : 1 / (1 + exp(-x));
}

// Applies one of those functions to a ball. Since it increases, the ends of the argument's interval
// give the ends of the result's. The kernel may round the argument a few times before it gets
// there.
CHECK_FUNCTION CheckBall check_increasing(const CheckExpression *e, int code, CheckBall x) {
  enum { kArgumentUlps = 4, kTailUlps = 4, kResultUlps = 8 };
  enum { kExpOverflows = 712 }; // in f64, even for an argument that is 1 less
  const double value = check_curve(code, x.value);
  const double reach =
      check_is_finite(x.value) ? x.error + kArgumentUlps * check_epsilon(e) * fabs(x.value) : 0;
  const double error = reach == 0 ? 0
                                  : fmax(check_curve(code, x.value + reach) - value,
                                         value - check_curve(code, x.value - reach));
  // In f32, the distribution's tail is only good to an absolute error.
  const double floor = code == CHECK_GELU ? kTailUlps * check_epsilon(e) : 0;
  if (!check_is_finite(value)) // even f64 overflows
    return check_ball(value, x.error < 1 && !(x.value < kExpOverflows) ? 0 : check_infinity());
  return check_rounded(e, check_ball(value, error + floor), kResultUlps);
}

// The roots, the logarithm and erf, which each only rise or only fall.
CHECK_FUNCTION double check_monotone(int code, double x) {
  return code == CHECK_SQRT    ? sqrt(x)
         : code == CHECK_RSQRT ? 1 / sqrt(x)
         : code == CHECK_LOG   ? log(x)
                               : erf(x);
}

CHECK_FUNCTION CheckBall check_monotone_ball(const CheckExpression *e, int code, CheckBall x) {
  enum { kResultUlps = 4 };
  const double value = check_monotone(code, x.value);
  // An argument that may have either sign gives no bound, and 0 has two.
  const int may_be_zero = code != CHECK_ERF && fabs(x.value) <= x.error;
  if (may_be_zero && (x.error > 0 || code == CHECK_RSQRT))
    return check_ball(0, check_infinity());
  if (!check_is_finite(value))
    return check_ball(value, 0);
  const double error = x.error == 0 ? 0
                                    : fmax(fabs(check_monotone(code, x.value + x.error) - value),
                                           fabs(check_monotone(code, x.value - x.error) - value));
  // In f32, a logarithm near 0 is only good to an absolute error.
  const double floor = code == CHECK_LOG && e->single ? 2 * check_epsilon(e) : 0;
  return check_rounded(e, check_ball(value, error + floor), kResultUlps);
}

// The derivatives of the activations. Their own slopes are all below 1, and their formulas cancel,
// so their errors are absolute.
CHECK_FUNCTION CheckBall check_slope(const CheckExpression *e, int code, CheckBall x) {
  enum { kUlps = 64 };
  const double pi = acos(-1.0), factor = sqrt(2 / pi), cubic = 0.044715, t = x.value;
  if (!(fabs(t) + x.error < 1e12)) // a power of it may overflow
    return check_ball(t, t != t ? 0 : check_infinity());
  double slope = erfc(-t / sqrt(2.0)) / 2 + t * exp(-t * t / 2) / sqrt(2 * pi);
  if (code != CHECK_GELU_GRAD) { // of t (1 + tanh(u)) / 2
    const double u = code == CHECK_SILU_GRAD ? t / 2 : factor * (t + cubic * t * t * t);
    const double du = code == CHECK_SILU_GRAD ? 0.5 : factor * (1 + 3 * cubic * t * t);
    slope = (1 + tanh(u)) / 2 + t * du / (2 * cosh(u) * cosh(u));
  }
  return check_ball(slope, x.error + kUlps * check_epsilon(e));
}

CHECK_FUNCTION CheckBall check_unary(const CheckExpression *e, int code, CheckBall x) {
  if (code >= CHECK_SQRT)
    return check_monotone_ball(e, code, x);
  if (code >= CHECK_SILU_GRAD)
    return check_slope(e, code, x);
  if (code == CHECK_NEGATE || code == CHECK_ABS)
    return check_ball(code == CHECK_ABS ? fabs(x.value) : -x.value, x.error);
  if (code == CHECK_RELU)
    return check_ball(x.value < 0 ? 0 : x.value, x.value + x.error < 0 ? 0 : x.error);
  if (code == CHECK_EXP || code == CHECK_SIGMOID || code == CHECK_TANH)
    return check_increasing(e, code, x);
  CheckBall inner = x;
  if (code == CHECK_GELU_TANH) { // (1 + tanh(u)) / 2 = sigmoid(2u)
    const double factor = 2 * sqrt(2 / acos(-1.0)), cubic = 0.044715;
    const double far = fabs(x.value) + x.error;
    inner = check_ball(factor * (x.value + cubic * x.value * x.value * x.value),
                       x.error == 0 ? 0 : factor * (1 + 3 * cubic * far * far) * x.error);
  }
  return check_product(e, x,
                       check_increasing(e, code == CHECK_GELU ? CHECK_GELU : CHECK_SIGMOID, inner));
}

CHECK_FUNCTION CheckBall check_binary(const CheckExpression *e, int code, CheckBall x,
                                      CheckBall y) {
  if (code == CHECK_ADD || code == CHECK_SUBTRACT)
    return check_arithmetic(
        e, check_ball(code == CHECK_ADD ? x.value + y.value : x.value - y.value, x.error + y.error),
        x, y);
  if (code == CHECK_MULTIPLY)
    return check_product(e, x, y);
  if (code == CHECK_DIVIDE) { // a divisor that may be 0 gives no bound, since 0 has two signs
    const double quotient = x.value / y.value, least = fabs(y.value) - y.error;
    const double error = least <= 0               ? check_infinity()
                         : x.error + y.error == 0 ? 0
                                                  : (x.error + fabs(quotient) * y.error) / least;
    return check_arithmetic(e, check_ball(quotient, error), x, y);
  }
  if (code == CHECK_LEAKY_RELU) {
    const CheckBall scaled = check_product(e, x, y);
    if (x.value < -x.error || !(x.value < x.error))
      return x.value < 0 ? scaled : x;
    return check_ball(x.value < 0 ? scaled.value : x.value, 2 * (x.error + scaled.error));
  }
  if (x.value != x.value || y.value != y.value)
    return check_ball(x.value + y.value, 0);
  CheckBall chosen = (x.value < y.value) == (code == CHECK_MIN) ? x : y;
  chosen.error =
      fabs(x.value - y.value) > x.error + y.error ? chosen.error : fmax(x.error, y.error);
  return chosen;
}

// Exact 64-bit arithmetic. A result that may overflow gets no bound.
CHECK_FUNCTION CheckBall check_integer(int code, CheckBall x, CheckBall y) {
  const double a = (double)x.whole, b = (double)y.whole;
  const int multiplies = code == CHECK_MULTIPLY || (code == CHECK_LEAKY_RELU && x.whole < 0);
  if ((multiplies ? fabs(a * b) : fabs(a) + fabs(b)) >= 0x1.fffp62)
    return check_ball(0, check_infinity());
  const long long smaller = x.whole < y.whole ? x.whole : y.whole;
  const long long whole = multiplies               ? x.whole * y.whole
                          : code == CHECK_ADD      ? x.whole + y.whole
                          : code == CHECK_SUBTRACT ? x.whole - y.whole
                          : code == CHECK_MIN      ? smaller
                          : code == CHECK_MAX      ? x.whole - smaller + y.whole
                          : code == CHECK_NEGATE   ? -x.whole
                          : x.whole >= 0           ? x.whole
                          : code == CHECK_RELU     ? 0
                                                   : -x.whole;
  const CheckBall result = {(double)whole, 0, whole};
  return result;
}

// Where the kernel's operands may lie either way round, the result may be 0 or 1.
CHECK_FUNCTION CheckBall check_comparison(int code, int integer, CheckBall x, CheckBall y) {
  if (x.error + y.error > 0 && fabs(x.value - y.value) <= x.error + y.error)
    return check_ball(0.5, 0.5);
  const int less = integer ? x.whole < y.whole : x.value < y.value;
  const int greater = integer ? x.whole > y.whole : x.value > y.value;
  const int equal = integer ? x.whole == y.whole : x.value == y.value;
  const int holds = code == CHECK_LESS            ? less
                    : code == CHECK_LESS_EQUAL    ? less || equal
                    : code == CHECK_GREATER       ? greater
                    : code == CHECK_GREATER_EQUAL ? greater || equal
                                                  : equal == (code == CHECK_EQUAL);
  const CheckBall result = {(double)holds, 0, holds};
  return result;
}

// The branch that is surely not taken may be anything.
CHECK_FUNCTION CheckBall check_where(CheckBall condition, CheckBall x, CheckBall y) {
  if (condition.error == 0 || fabs(condition.value) > condition.error)
    return condition.value != 0 ? x : y;
  const double reach = fmax(x.error, fabs(y.value - x.value) + y.error);
  return check_is_finite(x.value + y.value) ? check_ball(x.value, reach)
                                            : check_ball(0, check_infinity());
}

CHECK_FUNCTION CheckBall check_apply(const CheckExpression *e, int code, int integer, CheckBall x,
                                     CheckBall y) {
  if (!check_is_finite(x.error + y.error))
    return check_ball(0, check_infinity());
  if (code >= CHECK_LESS)
    return check_comparison(code, integer, x, y);
  if (integer)
    return check_integer(code, x, y);
  CheckBall result = code < CHECK_ADD ? check_unary(e, code, x) : check_binary(e, code, x, y);
  if (e->slack > 0)
    result.error += e->slack * (fabs(result.value) + (code < CHECK_ADD ? fabs(x.value) : 0));
  return result;
}

CHECK_LARGE_FUNCTION CheckBall check_evaluate(const CheckExpression *e, const CheckBall *leaves) {
  CheckBall stack[kCheckMaxStack];
  int top = 0, numbers = 0;
  stack[0] = check_ball(0, 0);
  for (int i = 0; i < e->count; ++i) {
    const int code = e->codes[i] % CHECK_IN_INTEGERS;
    const int integer = e->integer || e->codes[i] >= CHECK_IN_INTEGERS;
    if (code == CHECK_NUMBER || code >= CHECK_LEAF) {
      CheckBall leaf =
          code == CHECK_NUMBER ? check_ball(e->numbers[numbers++], 0) : leaves[code - CHECK_LEAF];
      leaf.whole = integer ? (long long)leaf.value : 0;
      leaf.error += e->codes[i] < CHECK_IN_INTEGERS ? e->slack * fabs(leaf.value) : 0;
      stack[++top] = integer || !e->single || check_is_f32(leaf) ? leaf : check_rounded(e, leaf, 1);
    } else if (code == CHECK_WHERE && top > 2) {
      top -= 2;
      stack[top] = check_where(stack[top], stack[top + 1], stack[top + 2]);
    } else if (top > (code >= CHECK_ADD)) {
      const CheckBall y = code >= CHECK_ADD ? stack[top--] : check_ball(0, 0);
      stack[top] = check_apply(e, code, integer, stack[top], y);
    }
  }
  return stack[top];
}

#endif
