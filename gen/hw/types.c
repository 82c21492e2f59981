#include "hw/types.h"

// clang-format off
const Type kTypes[TYPE_COUNT] = {
    [TYPE_F64] = {"f64", 8, 11, 52, "double",
                  {1, {TYPE_F64}}, {1, {TYPE_F64}}, {1, {TYPE_F64}}, 80, false},
    [TYPE_F32] = {"f32", 4, 8, 23, "float",
                  {1, {TYPE_F32}}, {1, {TYPE_F32}}, {1, {TYPE_F32}}, 0, false},
    [TYPE_TF32] = {"tf32", 4, 8, 10, "float",
                   {1, {TYPE_TF32}}, {1, {TYPE_F32}}, {1, {TYPE_F32}}, 80, true},
    [TYPE_F16] = {"f16", 2, 5, 10, "unsigned short",
                  {1, {TYPE_F16}}, {2, {TYPE_F32, TYPE_F16}}, {2, {TYPE_F16, TYPE_F32}}, 75, true},
    [TYPE_BF16] = {"bf16", 2, 8, 7, "unsigned short",
                   {1, {TYPE_BF16}}, {1, {TYPE_F32}}, {2, {TYPE_BF16, TYPE_F32}}, 80, true},
    [TYPE_E4M3] = {"e4m3", 1, 4, 3, "unsigned char",
                   {2, {TYPE_E4M3, TYPE_E5M2}}, {1, {TYPE_F32}}, {3, {TYPE_BF16, TYPE_F16, TYPE_F32}}, 89, true},
    [TYPE_E5M2] = {"e5m2", 1, 5, 2, "unsigned char",
                   {2, {TYPE_E5M2, TYPE_E4M3}}, {1, {TYPE_F32}}, {3, {TYPE_BF16, TYPE_F16, TYPE_F32}}, 89, true},
    [TYPE_S8] = {"s8", 1, 0, 0, "unsigned char",
                 {2, {TYPE_S8, TYPE_U8}}, {1, {TYPE_S32}}, {1, {TYPE_S32}}, 75, true},
    [TYPE_U8] = {"u8", 1, 0, 0, "unsigned char",
                 {2, {TYPE_U8, TYPE_S8}}, {1, {TYPE_S32}}, {1, {TYPE_S32}}, 75, true},
    [TYPE_S32] = {.name = "s32", .bytes = 4, .storage = "int"},
};
// clang-format on
