// An epilogue's expression as C++, which reads its leaves from `const Values &v`.
#ifndef EMIT_EXPRESSION_CODE_H
#define EMIT_EXPRESSION_CODE_H

#include "plan/plan.h"

// What an element is converted to when it is read: f64, f32 or s32, which all hold it exactly.
static inline TypeId type_widened(TypeId type) {
  return type_is_integer(type) ? TYPE_S32 : type == TYPE_F64 ? TYPE_F64 : TYPE_F32;
}

// Its type is the term's arithmetic.
const char *expression_code(Arena *arena, const Plan *plan, const Term *term);
// Whether each `abs` of the operation takes an f32, which the hardware does at no cost.
bool expression_code_has_float_abs(const Operation *operation);

#endif
