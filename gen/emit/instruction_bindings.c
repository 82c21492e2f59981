#include "base/numbers.h"
#include "emit/bindings.h"

static json_t *bind_range(int first, int count) {
  json_t *numbers = json_array();
  for (int i = 0; i < count; ++i)
    json_array_append_new(numbers, json_integer(first + i));
  return numbers;
}

// An asm statement's array operand: its size, its indices, and their numbers in the statement.
static json_t *bind_array(int first_number, int count) {
  return json_pack("{si so so}", "count", count, "indices", bind_range(0, count), "numbers",
                   bind_range(first_number, count));
}

static int lane_registers(int elements, TypeId type) {
  return max_int(1, elements / kWarpThreads * min_int(type_bytes(type), 4) / 4);
}

static json_t *bind_warp_operands(const Plan *plan) {
  const Operation *op = &plan->product;
  const Shape shape = plan->instruction;
  const int d = lane_registers(shape.m * shape.n, op->accumulator);
  const int a = lane_registers(shape.m * shape.k, op->a.type);
  const int b = lane_registers(shape.n * shape.k, op->a.type);
  return json_pack("{so so so}", "d", bind_array(0, d), "a", bind_array(d, a), "b",
                   bind_array(d + a, b));
}

// wgmma's accumulators, in rows that fit a line of source, and then its other operands.
static json_t *bind_warpgroup_operands(const Plan *plan) {
  enum { kRowRegisters = 6, kFragmentRegisters = 4 };
  const int registers = plan->instruction.n / 2;
  json_t *rows = json_array();
  for (int i = 0; i < registers; i += kRowRegisters)
    json_array_append_new(rows, bind_range(i, min_int(kRowRegisters, registers - i)));
  const int a_registers = plan->a_in_registers ? kFragmentRegisters : 1,
            b = registers + a_registers;
  return json_pack("{si so sb s{so si si si si}}", "registers", registers, "register_rows", rows,
                   "transposes", plan_input_bytes(plan) == 2, "operand", "a",
                   bind_range(registers, a_registers), "b", b, "accumulate", b + 1, "transpose_a",
                   b + 2, "transpose_b", b + (plan->a_in_registers ? 2 : 3));
}

json_t *bind_instruction(Arena *arena, const Plan *plan) {
  const Operation *op = &plan->product;
  const char *a = kTypes[op->a.type].name, *b = kTypes[op->b.type].name;
  const TypeId sum = operation_instruction_sum(op);
  return BIND(
      plan_traits(plan)->reads_stages ? bind_warpgroup_operands(plan) : bind_warp_operands(plan),
      {"m", json_integer(plan->instruction.m)}, {"n", json_integer(plan->instruction.n)},
      {"k", json_integer(plan->instruction.k)},
      {"name", json_string(arena_format(arena, "%s_%s", a, b))},
      {"types", json_string(arena_format(arena, "%s.%s", a, b))},
      {"a_order", json_string(op->a.row_major ? "row" : "col")},
      {"b_order", json_string(op->b.row_major ? "row" : "col")},
      {"register", json_string(op->a.type == TYPE_F64 ? "double" : "unsigned")},
      {"doubles", json_boolean(op->a.type == TYPE_F64)},
      {"float_sums", json_boolean(sum == TYPE_F32)}, {"integer", json_boolean(sum == TYPE_S32)},
      {"sum_type", json_string(kTypes[sum].name)},
      {"word_types", json_string(arena_format(arena, "%c32.%c32", *a, *b))}, // dp4a's
      {"sum_register", json_string(sum == TYPE_F16 ? "unsigned" : kTypes[sum].storage)},
      {"sum_constraint", json_string(sum == TYPE_F32 ? "f" : "r")});
}
